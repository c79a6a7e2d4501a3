import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Frame, Views } from '../api.ts';
import { type Failure, read } from './client.ts';
import { type Query, searchOf } from './route.ts';

const POLL_MS = 2000;

export interface Refusal {
  title: string;
  reason: string;
}

/** What a view may ask of the shell around it. */
export interface Shell {
  setFrame(frame: Frame): void;
  /** Tells of an action that has been taken. */
  say(text: string): void;
  /** Tells of an action that has not, when its dialog is no longer there to say so. It stays until it is dismissed. */
  refuse(refusal: Refusal | undefined): void;
  /** Counts the actions tried. Each has the views read again at once. */
  attempts: number;
  countAttempt(): void;
}

export const ShellContext = createContext<Shell>({
  setFrame() {},
  say() {},
  refuse() {},
  attempts: 0,
  countAttempt() {},
});

export interface Polled<View> {
  /** The last that was read. It stays on screen through a failure, and while another filter loads. */
  view?: View;
  failure?: Failure;
}

/** A browser drops the focus when its element is moved, as when a row changes place, or is taken away. */
function useSteadyFocus(): void {
  const focused = document.activeElement;
  useLayoutEffect(() => {
    if (!(focused instanceof HTMLElement) || focused === document.body) return;
    if (document.activeElement !== document.body) return;
    (focused.isConnected ? focused : document.querySelector('main'))?.focus({ preventScroll: true });
  });
}

/** Keeps a view up to date, for as long as it is on screen. */
export function useView<Name extends keyof Views>(name: Name, query: Query): Polled<Views[Name]> {
  const { setFrame, attempts } = useContext(ShellContext);
  const [polled, setPolled] = useState<Polled<Views[Name]>>({});
  const search = searchOf(query);
  useSteadyFocus();

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    let latest = 0;
    async function poll(): Promise<void> {
      clearTimeout(timer);
      const own = ++latest;
      if (document.hidden) return;
      const answer = await read(name, search).catch((failure: Failure) => ({ failure }));
      if (own !== latest) return;
      if ('failure' in answer)
        setPolled(({ view }) => ({ view: answer.failure.status === 404 ? undefined : view, ...answer }));
      else {
        setPolled({ view: answer.view });
        setFrame(answer.frame);
      }
      timer = setTimeout(poll, POLL_MS);
    }
    void poll();
    document.addEventListener('visibilitychange', poll);
    return () => {
      latest++;
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', poll);
    };
  }, [name, search, attempts, setFrame]);
  return polled;
}
