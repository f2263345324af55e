// A shop in ASP.NET Core: Service.dll PORT.
using System.Linq;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

namespace Shop;

public record Product(string Name, decimal Price);

public static class Service
{
    static async Task<Product[]> ListAsync()
    {
        await Task.Yield();
        return Enumerable.Range(1, 200).Select(n => new Product($"item <{n}>", n * 1.37m))
            .OrderBy(each => each.Name).ToArray();
    }

    static void Main(string[] arguments)
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        var app = builder.Build();
        app.MapGet("/", ListAsync);
        app.Run($"http://127.0.0.1:{arguments[0]}");
    }
}
