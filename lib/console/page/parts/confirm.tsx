import type { ComponentChildren, VNode } from 'preact';
import { useContext, useId, useRef, useState } from 'preact/hooks';
import { parseDuration } from '../../../model/duration.ts';
import { messageOf } from '../../../model/errors.ts';
import { ShellContext } from '../use-view.ts';

interface ConfirmProps {
  label: string;
  title: string;
  isPrimary?: boolean;
  /** Asks for how long, and suggests this. */
  lasting?: string;
  asksWhy?: boolean;
  /** Why it can no longer be done. It also stops a dialog that is already open. */
  obstacle?: string;
  run(answers: { forMs: number; reason?: string }): Promise<{ said: string }>;
  children: ComponentChildren;
}

/** The dialog can open with its own button under the pointer. */
function ignoreDoubleClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}

/** A button that says what it will do before it does it. */
export function Confirm({ label, title, isPrimary, lasting, asksWhy, obstacle, run, children }: ConfirmProps): VNode {
  const { say, countAttempt } = useContext(ShellContext);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  function open(): void {
    if (obstacle) return;
    setError(undefined);
    dialog.current?.showModal();
  }

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isBusy || obstacle) return;
    const fields = new FormData(event.target as HTMLFormElement);
    const forMs = lasting ? parseDuration(String(fields.get('for')).trim()) : 0;
    if (forMs === undefined) return setError('Write how long as 90s, 15m, 2h or 7d.');
    setBusy(true);
    try {
      say((await run({ forMs, reason: String(fields.get('reason') ?? '') || undefined })).said);
      dialog.current?.close();
    } catch (failure) {
      setError(messageOf(failure));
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
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId}>
        <form onSubmit={submit}>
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
              {obstacle ?? error}
            </p>
          )}
          <div class="buttons">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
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
