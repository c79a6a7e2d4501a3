/** `file` is relative to the bundle's root. */
export interface Place {
  file: string;
  line: number;
}

/** Something wrong with a bundle, and where it is written. */
export interface Problem extends Place {
  message: string;
}
