# Has Elixir's compiler compile one module after another, for ever.
Code.put_compiler_option(:ignore_module_conflict, true)

functions =
  for number <- 1..150 do
    """
    def price#{number}(%{items: items} = cart, code) when is_binary(code) do
      for %{price: price, count: count} <- items, count > #{number}, reduce: 0 do
        sum -> if cart[:member], do: sum + price * count * 0.9, else: sum + String.length("\#{code}")
      end
    end
    """
  end

Stream.repeatedly(fn -> Code.compile_string("defmodule Shop.Prices do #{functions} end") end)
|> Stream.run()
