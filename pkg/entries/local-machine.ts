import { readFile } from "node:fs/promises";
import { machine } from "../base/machine.js";
import { awsChain } from "./aws-chain.js";

machine.readText = (path) => readFile(path, "utf8");
machine.awsCredentials = awsChain;
