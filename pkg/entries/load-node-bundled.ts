import "./load-bundled.js";
import "./local-files.js";
