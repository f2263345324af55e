import { render } from "preact";

import "./base.css";

render(<a href="api/v1/openapi.json">The HTTP API</a>, document.body);
