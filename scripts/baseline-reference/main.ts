import { readFileSync, writeFileSync } from 'node:fs';
import { PAGE, withFreshTables } from './page.ts';

writeFileSync(PAGE, withFreshTables(readFileSync(PAGE, 'utf8')));
