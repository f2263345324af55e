// A known chain, with 70% of the time under heavy() and 30% under light().
// usage: split.js [CPU_MILLISECONDS]
"use strict";

function spin(rounds) {
  let sum = 1;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003; // line: spin
  return sum;
}

class Cart {
  total(rounds) {
    return spin(rounds) + 1; // line: total
  }
}

const cart = new Cart();

function heavy(unit) {
  return cart.total(7 * unit) + 1; // line: heavy
}

function light(unit) {
  return cart.total(3 * unit) + 1; // line: light
}

function handleRequest(unit) {
  const first = heavy(unit); // line: to heavy
  return first + light(unit); // line: to light
}

function main(milliseconds) {
  const end = process.cpuUsage().user + milliseconds * 1000;
  let sum = 0;
  for (let round = 1; round % 64 !== 0 || process.cpuUsage().user < end; round++) {
    // Requests of uneven length do not fall in step with the sampler.
    const unit = (200 + Math.random() * 1600) | 0;
    sum ^= handleRequest(unit); // line: main
  }
  return sum;
}

main(Number(process.argv[2] ?? 60000));
