// Starts the page.

import { App } from "./app.js";
import { readOverview } from "./data.js";

await new App(await readOverview()).start();
