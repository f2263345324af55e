<?php
// Known call chains: Cart.php MODE [SECONDS]. Tests find lines by their closing comments.

namespace App;

// CPU time gives as many samples on a busy machine as on an idle one.
function clock(): float
{
    $used = getrusage();
    return $used["ru_utime.tv_sec"] + $used["ru_utime.tv_usec"] / 1e6;
}

function repeat(string $work, float $seconds): void
{
    for ($end = clock() + $seconds; clock() < $end;) {
        $work(new Cart(), random_int(30000, 50000)); // at repeat
    }
}

class Cart
{
    public function total(int $count): int
    {
        $value = 0;
        for ($item = 0; $item < $count; $item++) { // at loop
            $value += $item * $item % 7; // at sum
        }
        return $value;
    }

    public function __call($name, $arguments)
    {
        return $this->total($arguments[0]);
    }
}

function heavy(Cart $cart, int $count): void
{
    $cart->total(7 * $count); // at heavy
}

function light(Cart $cart, int $count): void
{
    $cart->total(3 * $count); // at light
}

function split(Cart $cart, int $count): void
{
    heavy($cart, $count); // at first
    light($cart, $count); // at second
}

function callbacks(Cart $cart, int $count): void
{
    array_map(fn($each) => $cart->missing($each), [$count, $count]);
}

function prices(Cart $cart, int $count): \Generator
{
    yield $cart->total($count);
    yield $cart->total($count);
}

function lines(Cart $cart, int $count): \Generator
{
    yield from prices($cart, $count);
}

function receipt(Cart $cart, int $count): \Generator
{
    yield from lines($cart, $count);
}

function generators(Cart $cart, int $count): void
{
    foreach (receipt($cart, $count) as $price) {
    }
}

function fibers(Cart $cart, int $count): void
{
    $fiber = new \Fiber(function () use ($cart, $count) {
        heavy($cart, $count);
        \Fiber::suspend();
        light($cart, $count);
    });
    $fiber->start();
    $fiber->resume();
}

function patterns(Cart $cart, int $count): void
{
    preg_match_all('/(\w+)@(\w+)\.(com|org)\b/', str_repeat("write to some@body.net or ", 2000));
}

function deep(Cart $cart, int $count, int $depth = 600): void
{
    $depth > 0 ? deep($cart, $count, $depth - 1) : heavy($cart, $count);
}

function even_turn(int $count): void
{
    eval('(new class { function e_made($n) { while ($n--); } })->e_made($count);');
}

function odd_turn(int $count): void
{
    eval('(new class { function o_made($n) { while ($n--); } })->o_made($count);');
}

function churn(Cart $cart, int $count): void
{
    even_turn($count);
    odd_turn($count);
}

function waits(Cart $cart, int $count): void
{
    usleep(300000);
}

repeat("App\\" . ($argv[1] ?? $_GET["mode"]), $argv[2] ?? $_GET["seconds"] ?? 300); // at main
