# Known call chains: cart.rb MODE [SECONDS]. Tests find lines by their closing comments.

# CPU time gives as many samples on a busy machine as on an idle one.
def clock = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

class Cart
  def total(count)
    value = item = 0
    while item < count # at loop
      value += item * item % 7 # at sum
      item += 1 # at loop
    end
    value
  end

  def self.build(count) = new.tax(count)

  define_method(:tax) { |count| total(count) }
end

module Shop
  module Größe
    def 合计(count) = Cart.build(count)
  end
  extend Größe

  class << self
    def repeat(work, seconds)
      finish = clock + seconds
      send(work, Cart.new, rand(9000..11_000)) while clock < finish # at repeat
    end

    def heavy(cart, count)
      70.times { cart.total(count / 10) } # at heavy
    end

    def light(cart, count)
      30.times { cart.total(count / 10) } # at light
    end

    def split(cart, count)
      heavy(cart, count) # at first
      light(cart, count) # at second
    end

    def callbacks(_cart, count) = [count, count].sort_by { |each| 合计(each) }

    def threads(cart, count)
      %i[heavy light].map { |work| Thread.new { send(work, cart, 10 * count) } }.each(&:join)
    end

    def fibers(cart, count)
      fiber = Fiber.new do
        heavy(cart, count)
        Fiber.yield
        light(cart, count)
      end
      2.times { fiber.resume }
    end

    def deep(cart, count, depth = 900)
      depth > 0 ? deep(cart, count, depth - 1) : cart.total(10 * count)
    end

    def made(letter) = Class.new { class_eval "def #{letter}_made(n) = (n -= 1 while n > 0)" }.new

    def even_turn(count) = made("e").e_made(count)

    def odd_turn(count) = made("o").o_made(count)

    def churn(_cart, count)
      even_turn(20 * count)
      odd_turn(20 * count)
      GC.start
    end

    def waits(_cart, _count) = sleep(0.3)
  end
end

Shop.repeat(ARGV[0], Float(ARGV[1] || 300)) # at main
