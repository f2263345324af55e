# A shop in Sinatra. StackProf samples it from /start until /stop.
require "erb"
require "json"
require "sinatra/base"

class Shop < Sinatra::Base
  PAGE = "<% products.each do |each| %><li><%= Rack::Utils.escape_html(each[:name]) %>" \
         "<%= format('%.2f', each[:price]) %></li><% end %>".freeze

  set :environment, :production

  helpers do
    def products = (1..200).map { |n| { name: "item <#{n}>", price: n * 1.37 } }
  end

  get("/") { erb PAGE, locals: { products: JSON.parse(JSON.generate(products), symbolize_names: true) } }

  get "/start" do
    require "stackprof"
    StackProf.start(mode: :cpu, interval: 1000).to_s
  end

  get "/stop" do
    StackProf.stop
    JSON.generate(StackProf.results[:frames].values.map { |each| each.values_at(:name, :samples) })
  end
end

run Shop
