import "./controls.js";
import "./forms.js";
import "./rows.js";
import "./uploads.js";
import { start } from "./live.js";

start();
