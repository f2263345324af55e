"use strict";

const express = require("express");
const catalog = require("./catalog");
const orders = require("./orders");
const reports = require("./reports");

const router = express.Router();

router.get("/search", (request, response) => {
  const matches = catalog.findMatches(catalog.splitWords(request.query.q));
  response.json({ results: catalog.describe(catalog.rank(matches)) });
});

router.post("/checkout", (request, response) => {
  orders.checkRecipients(request.body.recipients);
  const cart = orders.buildCart(request.body.items);
  response.json({ total: orders.priceCart(cart), signature: orders.signReceipt(cart) });
});

router.get("/report", (request, response) => {
  const page = reports.renderReport(reports.sumSales(Number(request.query.days)));
  response.set("Content-Encoding", "gzip").type("html").send(reports.compressPage(page));
});

module.exports = router;
