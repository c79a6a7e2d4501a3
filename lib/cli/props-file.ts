import { readFile } from 'node:fs/promises';
import { decodeLoosely } from '../bundle/syntax/text.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { isObject, type JsonObject } from '../model/json.ts';

/** The construct's props, from a JSON file. The construct checks what they hold. */
export async function propsIn(file: string): Promise<JsonObject> {
  try {
    const props: unknown = JSON.parse(decodeLoosely(await readFile(file)));
    if (!isObject(props)) throw new Error('it must hold one JSON object');
    return props;
  } catch (error) {
    throw new UserError(`Could not read the props in ${file}: ${messageOf(error)}.`);
  }
}
