import { useEffect, useState } from 'preact/hooks';

export type Query = Partial<Record<string, string>>;

export interface Route {
  /** Such as `stacks`. Empty for the overview. */
  section: string;
  /** Such as `shop/prod`. */
  name: string;
  query: Query;
}

export const searchOf = (query: Query): string =>
  new URLSearchParams(Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]))).toString();

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function current(): Route {
  const [path = '', search] = location.hash.replace(/^#\/?/, '').split('?');
  const [section = '', ...name] = path.split('/').filter(Boolean).map(decoded);
  return { section, name: name.join('/'), query: Object.fromEntries(new URLSearchParams(search)) };
}

export function linkTo(
  section: '' | 'alerts' | 'heals' | 'holds' | 'stacks' | 'rollouts' | 'compliance',
  name = '',
  query: Query = {},
): string {
  const path = [section, ...name.split('/')].filter(Boolean).map(encodeURIComponent).join('/');
  return [`#/${path}`, searchOf(query)].filter(Boolean).join('?');
}

/** This view with other filters, from its first page. */
export function linkWith(changes: Query): string {
  const search = searchOf({ ...current().query, page: undefined, ...changes });
  return `${location.hash.split('?')[0] || '#/'}${search && `?${search}`}`;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}
