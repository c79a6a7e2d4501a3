import { distance } from 'fastest-levenshtein';

/** The candidate that `word` most likely misspells, if any is close. */
export function closestTo(word: string, candidates: Iterable<string>): string | undefined {
  const lower = word.toLowerCase();
  let closest: string | undefined;
  let within = Math.min(4, Math.max(2, Math.floor(word.length / 3)), word.length - 1);
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > within) continue;
    const edits = distance(lower, candidate.toLowerCase());
    if (edits > within) continue;
    closest = candidate;
    within = edits - 1;
  }
  return closest;
}

/** The end of a message: `; did you mean "BucketName"?`, or nothing when no candidate is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const closest = closestTo(word, candidates);
  return closest === undefined ? '' : `; did you mean "${closest}"?`;
}
