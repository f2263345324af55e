// An Express service. usage: server.js PORT
"use strict";

const express = require("express");

const products = Array.from({ length: 300 }, (_, id) => ({
  id,
  name: `product ${(id * 7919) % 1000}`,
  cents: (id * 104729) % 10000,
}));

function byPrice(a, b) {
  return a.cents - b.cents;
}

function search(request, response) {
  const { text } = request.query;
  const found = products.filter((product) => product.name.includes(text));
  response.json({ shop: request.params.shop, found: found.sort(byPrice).slice(0, 20) });
}

const app = express();
app.use(express.json());
app.get("/shops/:shop/search", search);
app.listen(Number(process.argv[2]), "127.0.0.1");

// So that --cpu-prof writes its file.
process.on("SIGTERM", () => process.exit());
