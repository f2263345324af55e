"use strict";

const fs = require("node:fs");

const { products, sales } = JSON.parse(fs.readFileSync(process.env.SHOP_DATA, "utf8"));
const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

function splitWords(text) {
  return text.toLowerCase().match(/[a-z]+/g);
}

function findMatches(words) {
  const matches = [];
  for (const product of products) {
    const name = product.name.toLowerCase();
    let score = 0;
    for (const word of words) {
      const at = name.indexOf(word);
      if (at >= 0) score += 100 - at;
    }
    if (score > 0) matches.push({ product, score });
  }
  return matches;
}

function rank(matches) {
  return matches.sort((a, b) => b.score - a.score).slice(0, 30);
}

function describe(matches) {
  const results = [];
  for (const { product, score } of matches) {
    const slug = product.name.toLowerCase().replace(/\W+/g, "-");
    results.push({ id: product.id, slug, price: money.format(product.cents / 100), score });
  }
  return results;
}

module.exports = { products, sales, splitWords, findMatches, rank, describe };
