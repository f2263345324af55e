% Known call chains: cart:main([MODE, SECONDS]). Tests find lines by their closing comments.
-module(cart).
-export([main/1, split/1, built_in/1, nif/1, garbage/1, callbacks/1, deep/1, churn/1, waits/1]).
-export([total/1]).

total(Count) -> total(Count, 0). % at total

total(0, Value) -> Value;
total(Item, Value) -> total(Item - 1, Value + Item * Item rem 7). % at sum

% A call that comes last leaves no frame, so each of these does something after it.
heavy(Count) -> total(7 * Count) + 1. % at heavy

light(Count) -> total(3 * Count) + 1. % at light

split(Count) ->
    First = heavy(Count), % at first
    Second = light(Count), % at second
    First + Second.

digest(Count) -> size(erlang:md5(binary:copy(<<"wick">>, Count))).

built_in(Count) -> digest(Count) + 1.

pack(Count) -> size(zlib:compress(binary:copy(<<"wick">>, Count))).

nif(Count) -> pack(Count) + 1.

gather(Count) -> map_size(maps:from_list([{Each, [Each]} || Each <- lists:seq(1, Count div 10)])).

garbage(Count) -> gather(Count) + 1.

callbacks(Count) -> length(lists:map(fun(Each) -> heavy(Each) + 1 end, [Count])).

deep(Count) -> deep(Count, 300) + 1.

deep(Count, 0) -> heavy(Count) + 1;
deep(Count, Depth) when Depth rem 2 == 0 -> deep(Count, Depth - 1) + 1;
deep(Count, Depth) -> deep(Count, Depth - 1) * 2 div 2.

% Modules of one size, which take each other's place.
compiled(Module) ->
    Forms = ["-module(~s).", "-export([run/1]).~i", "run(N) -> cart:total(N) + 1.~i"],
    Tokens = [element(2, erl_scan:string(lists:flatten(io_lib:format(F, [Module])))) || F <- Forms],
    element(3, compile:forms([element(2, erl_parse:parse_form(Each)) || Each <- Tokens])).

made(Module, Count) ->
    get(Module) == undefined andalso put(Module, compiled(Module)),
    code:load_binary(Module, "made.erl", get(Module)),
    Value = Module:run(30 * Count),
    code:delete(Module),
    code:purge(Module),
    Value.

even_turn(Count) -> made(e_made, Count) + 1.

odd_turn(Count) -> made(o_made, Count) + 1.

churn(Count) -> even_turn(Count) + odd_turn(Count).

waits(_) -> timer:sleep(300).

% CPU time gives as many samples on a busy machine as on an idle one.
repeat(Work, End) ->
    [cart:Work(30000 + rand:uniform(20000)) || _ <- lists:seq(1, 10)], % at repeat
    element(1, statistics(runtime)) < End andalso repeat(Work, End).

main([Work, Seconds]) ->
    End = element(1, statistics(runtime)) + 1000 * list_to_float(Seconds),
    repeat(list_to_atom(Work), End),
    halt().
