// The build adds this import to every entry, so that the library is one file. Each further file costs a start 1 ms.
import "../slim.js";
