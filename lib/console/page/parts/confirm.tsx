import type { ComponentChildren, VNode } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { parseDuration } from '../../../model/duration.ts';
import { messageOf } from '../../../model/errors.ts';
import { withLocalTimes } from '../format.ts';
import { ShellContext } from '../use-view.ts';
import { Working } from './basics.tsx';

interface ConfirmProps {
  label: string;
  title: string;
  isPrimary?: boolean;
  /** Asks for how long, and suggests this. */
  lasting?: string;
  asksWhy?: 'optional' | 'required';
  /** Why it can no longer be done. It also stops a dialog that is already open. */
  obstacle?: string;
  /** `fields` has those among the children too. What it throws is shown. */
  run(answers: { forMs: number; reason?: string }, fields: FormData): Promise<{ said: string }>;
  children: ComponentChildren;
}

const OVERTAKEN = 'Someone else was first, or things changed, before you confirmed. The page shows how it stands now.';

/** The dialog can open with its own button under the pointer. */
function ignoreDoubleClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}

/** A button that says what it will do before it does it. */
export function Confirm({ label, title, isPrimary, lasting, asksWhy, obstacle, run, children }: ConfirmProps): VNode {
  const { say, refuse, countAttempt } = useContext(ShellContext);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isBusy, setBusy] = useState(false);
  // Each starts the form afresh, so that the last answers are not given again unnoticed.
  const [successes, setSuccesses] = useState(0);
  const [error, setError] = useState<string>();

  // An update can take the button away, dialog and all, as when someone else decides first. That must not look like success.
  const latest = useRef({ title, isBusy, error, openedAt: '' });
  Object.assign(latest.current, { title, isBusy, error });
  const tellRefusal = (reason: string): void =>
    refuse({ title: `Not done: ${latest.current.title.replace(/\?$/, '')}`, reason });
  useLayoutEffect(() => {
    const element = dialog.current;
    return () => {
      const last = latest.current;
      if (element?.open && !last.isBusy && last.openedAt === location.hash) tellRefusal(last.error ?? OVERTAKEN);
    };
  }, []);

  function open(): void {
    if (obstacle) return;
    setError(undefined);
    latest.current.openedAt = location.hash;
    dialog.current?.showModal();
  }

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isBusy || obstacle) return;
    const fields = new FormData(event.target as HTMLFormElement);
    const forMs = lasting ? parseDuration(String(fields.get('for')).trim()) : 0;
    if (forMs === undefined) return setError('Write how long as 90s, 15m, 2h or 7d.');
    const reason = String(fields.get('reason') ?? '').trim() || undefined;
    if (asksWhy === 'required' && !reason) return setError('Say why, so that whoever finds this knows what it is for.');
    setBusy(true);
    refuse(undefined);
    try {
      say((await run({ forMs, reason }, fields)).said);
      dialog.current?.close();
      setSuccesses(successes + 1);
    } catch (failure) {
      if (dialog.current?.open && dialog.current.isConnected) setError(messageOf(failure));
      else tellRefusal(messageOf(failure));
    }
    setBusy(false);
    countAttempt();
  }

  return (
    <>
      <button
        type="button"
        class={isPrimary ? 'primary' : undefined}
        aria-disabled={Boolean(obstacle)}
        aria-haspopup="dialog"
        onClick={open}
      >
        {isBusy ? <Working>{label}</Working> : label}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId}>
        <form key={successes} onSubmit={submit}>
          <h2 id={titleId}>{title}</h2>
          {children}
          {lasting && (
            <label>
              For how long
              <input name="for" defaultValue={lasting} autocomplete="off" />
            </label>
          )}
          {asksWhy && (
            <label>
              Why, for the history
              <input name="reason" maxLength={1000} autocomplete="off" />
            </label>
          )}
          {(obstacle ?? error) && !isBusy && (
            <p class="warning" role="alert">
              {withLocalTimes(obstacle ?? error ?? '')}
            </p>
          )}
          {isBusy && (
            <p role="status">
              <Working>Sent. Waiting for Setpoint to answer…</Working>
            </p>
          )}
          <div class="buttons">
            <button type="button" onClick={() => dialog.current?.close()}>
              {isBusy ? 'Close' : 'Cancel'}
            </button>
            <button
              type="submit"
              class="primary"
              onClick={ignoreDoubleClick}
              aria-disabled={isBusy || Boolean(obstacle)}
            >
              {label}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
