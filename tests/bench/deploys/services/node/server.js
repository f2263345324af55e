"use strict";

const express = require("express");
const routes = require("./routes");

const app = express();
app.use(express.json({ limit: "1mb" }));
app.use(routes);
app.listen(Number(process.env.PORT), "127.0.0.1");
