#!/usr/bin/env node
import { load } from '../dist/cli/load.js';

await load('main.cjs').main();
