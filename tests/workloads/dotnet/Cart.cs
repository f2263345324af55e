// Known call chains: Cart.dll MODE [SECONDS]. Tests find lines by their closing comments.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop;

public class Cart
{
    public static long Sum;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Total(int count)
    {
        long value = 0;
        for (long item = 0; item < count; item++) // at loop
        {
            value += item * item % 7; // at sum
        }
        return value;
    }

    // Once optimised, these two keep no frame pointer.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Price(long item) => item * item % 1009 % 7;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Taxed(long item) => Price(item) + 1;

    public class Basket<T>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Weigh<U>(int count) => new Cart().Total(count) + 1;
    }
}

public static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Heavy(Cart cart, int count)
    {
        Cart.Sum += cart.Total(7 * count); // at heavy
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Light(Cart cart, int count)
    {
        Cart.Sum += cart.Total(3 * count); // at light
    }

    static void Split(Cart cart, int count)
    {
        Heavy(cart, count); // at first
        Light(cart, count); // at second
        Cart.Sum++;
    }

    static void Frameless(Cart cart, int count)
    {
        for (int item = 0; item < count; item++) Cart.Sum += Cart.Taxed(item);
    }

    static void Generics(Cart cart, int count)
    {
        var basket = new Cart.Basket<string>();
        var weigh = [MethodImpl(MethodImplOptions.NoInlining)] (int each) => basket.Weigh<int>(each) + 1;
        Cart.Sum += new List<int> { count, count }.OrderBy(weigh).First();
    }

    static async Task CheckoutAsync(Cart cart, int count)
    {
        await Task.Yield();
        Heavy(cart, 10 * count);
    }

    static void Tasks(Cart cart, int count) => CheckoutAsync(cart, count).Wait();

    static Func<Cart, int, long> Make(string name)
    {
        var made = new DynamicMethod(name, typeof(long), new[] { typeof(Cart), typeof(int) });
        var code = made.GetILGenerator();
        foreach (var each in new[] { OpCodes.Ldarg_0, OpCodes.Ldarg_1 }) code.Emit(each);
        code.Emit(OpCodes.Call, typeof(Cart).GetMethod("Total"));
        foreach (var each in new[] { OpCodes.Neg, OpCodes.Ret }) code.Emit(each);
        return made.CreateDelegate<Func<Cart, int, long>>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void EvenTurn(Cart cart, int count) => Cart.Sum += Make("e_made")(cart, count);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void OddTurn(Cart cart, int count) => Cart.Sum += Make("o_made")(cart, count);

    static void Churn(Cart cart, int count)
    {
        foreach (var turn in new[] { EvenTurn, OddTurn, OddTurn })
        {
            turn(cart, 100 * count);
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    static void Waits(Cart cart, int count)
    {
        Thread.Sleep(300);
        Cart.Sum++;
    }

    // CPU time gives as many samples on a busy machine as on an idle one.
    static void Main(string[] arguments)
    {
        var all = new Action<Cart, int>[] { Split, Frameless, Generics, Tasks, Churn, Waits };
        var work = all.First(each => each.Method.Name.ToLower() == arguments[0]);
        double end = arguments.Length > 1 ? double.Parse(arguments[1]) : 300;
        while (Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds < end)
        {
            for (int round = 0; round < 20; round++)
            {
                work(new Cart(), Random.Shared.Next(30000, 50000)); // at repeat
            }
        }
    }
}
