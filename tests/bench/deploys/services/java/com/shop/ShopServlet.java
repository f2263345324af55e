package com.shop;

import com.google.gson.Gson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

public final class ShopServlet extends HttpServlet {
  static final Gson GSON = new Gson();
  private final Catalog catalog;

  public ShopServlet() throws IOException {
    catalog = GSON.fromJson(Files.readString(Path.of(System.getenv("SHOP_DATA"))), Catalog.class);
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    if (request.getPathInfo().equals("/search")) {
      var matches = catalog.findMatches(Catalog.splitWords(request.getParameter("q")));
      writeJson(response, Catalog.rank(matches));
    } else {
      var rows = Reports.sumSales(catalog, Integer.parseInt(request.getParameter("days")));
      response.setHeader("Content-Encoding", "gzip");
      response.getOutputStream().write(Reports.compressPage(Reports.renderReport(rows)));
    }
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    var cart = Orders.buildCart(catalog, Orders.parseOrder(request.getReader()));
    writeJson(response, Map.of("total", Orders.priceCart(cart), "hash", Orders.signReceipt(cart)));
  }

  private static void writeJson(HttpServletResponse response, Object value) throws IOException {
    response.setContentType("application/json");
    response.getWriter().write(GSON.toJson(value));
  }
}
