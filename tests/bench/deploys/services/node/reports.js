"use strict";

const zlib = require("node:zlib");
const { products, sales } = require("./catalog");

function sumSales(days) {
  const sold = new Map();
  for (const { product, day, quantity } of sales) {
    if (day < days) sold.set(product, (sold.get(product) ?? 0) + quantity);
  }
  return bestSellers(sold);
}

function bestSellers(sold) {
  return [...sold].sort((a, b) => b[1] - a[1]).slice(0, 200);
}

function renderReport(rows) {
  let page = "<table>";
  for (const [id, count] of rows) {
    const name = products[id].name.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    page += `<tr><td>${name}</td><td>${products[id].category}</td><td>${count}</td></tr>\n`;
  }
  return `${page}</table>`;
}

function compressPage(page) {
  return zlib.gzipSync(page);
}

module.exports = { sumSales, renderReport, compressPage };
