import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Codify } from '../../api.ts';
import { ShellContext, useView } from '../use-view.ts';
import { Card, Working } from './basics.tsx';

const TONES: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'faint' };

/** From its first hunk on. The lines before that only name the file. */
const Patch = ({ path, patch }: { path: string; patch: string }): VNode => (
  <figure>
    <figcaption>
      <code>{path}</code>
    </figcaption>
    <pre class="patch">
      {patch
        .slice(patch.indexOf('\n@@') + 1, -1)
        .split('\n')
        .map((line, place) => (
          <span key={place} class={TONES[line[0] ?? '']}>
            {line}
          </span>
        ))}
    </pre>
  </figure>
);

const Edits = ({ edits: { files, manual, notes, differs } }: { edits: NonNullable<Codify['edits']> }): VNode => (
  <>
    {files.map((file) => (
      <Patch key={file.path} {...file} />
    ))}
    {manual.length > 0 && <h3>To edit by hand</h3>}
    {manual.map(({ where, why }, place) => (
      <p key={place}>
        <code class="origin">{where}</code>
        {why}
      </p>
    ))}
    {notes.map((note) => (
      <p key={note} class="faint">
        {note}
      </p>
    ))}
    {files.length + manual.length === 0 && (
      <p>{differs ? 'The source has these values already.' : 'There is nothing left to write down.'}</p>
    )}
  </>
);

function Command({ command }: { command: string }): VNode {
  const { say } = useContext(ShellContext);
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(command).then(
      () => say('The command is copied.'),
      () => say('The browser does not let this page copy. Select the command instead.'),
    );
  return (
    <p class="command">
      <code>{command}</code>
      <button type="button" onClick={copy}>
        Copy
      </button>
    </p>
  );
}

/** It is read apart from its page, since the source can be slow to parse. */
export function CodifyCard({ about }: { about: { alert: string } | { address: string } }): VNode {
  const { view, failure } = useView('codify', about);
  const trouble = failure?.message ?? view?.failure;
  return (
    <Card title="Put the live values into your source">
      <div class="edits">
        {trouble ? (
          <p class="warning">No patch could be made. {trouble}</p>
        ) : view?.edits ? (
          <Edits edits={view.edits} />
        ) : view ? (
          <p class="faint">
            This command edits your templates or your Terraform code in DIR. To see its patch here, start the console
            with <code>--source DIR</code>.
          </p>
        ) : (
          <Working>Reading the source…</Working>
        )}
      </div>
      {view && (view.edits?.files.length ?? 1) > 0 && <Command command={view.command} />}
    </Card>
  );
}
