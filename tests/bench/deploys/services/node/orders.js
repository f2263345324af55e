"use strict";

const crypto = require("node:crypto");
const { products } = require("./catalog");

const ADDRESS = /^[\w.+-]+@[\w-]+(\.[\w-]+)+$/;

function checkRecipients(recipients) {
  for (const address of recipients) {
    if (!ADDRESS.test(address)) throw new Error(`bad address ${address}`);
  }
}

function buildCart(items) {
  const cart = [];
  for (const { id, quantity } of items) cart.push({ ...products[id], quantity });
  return cart;
}

function findDiscounts(cart) {
  const counts = new Map();
  for (const line of cart) {
    counts.set(line.category, (counts.get(line.category) ?? 0) + line.quantity);
  }
  return counts;
}

function priceCart(cart) {
  const discounts = findDiscounts(cart);
  let total = 0;
  for (const line of cart) {
    const discount = discounts.get(line.category) % 20;
    total += Math.round((line.cents * line.quantity * (100 - discount)) / 100);
  }
  return total;
}

function signReceipt(cart) {
  return crypto.createHmac("sha256", "benchmark").update(JSON.stringify(cart)).digest("hex");
}

module.exports = { checkRecipients, buildCart, priceCart, signReceipt };
