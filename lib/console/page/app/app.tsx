import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Frame } from '../../api.ts';
import { number, withLocalTimes } from '../format.ts';
import { PauseNotice } from '../parts/actions.tsx';
import { Empty, Notice, Who } from '../parts/basics.tsx';
import { linkTo, type Route, useRoute } from '../route.ts';
import { type Refusal, type Shell, ShellContext } from '../use-view.ts';
import { AlertView } from '../views/alert.tsx';
import { AlertsView } from '../views/alerts.tsx';
import { ComplianceView } from '../views/compliance.tsx';
import { HealsView } from '../views/heals.tsx';
import { HoldsView } from '../views/holds.tsx';
import { OverviewView } from '../views/overview.tsx';
import { ResourceView } from '../views/resource.tsx';
import { RolloutView } from '../views/rollout.tsx';
import { RolloutsView } from '../views/rollouts.tsx';
import { StackView } from '../views/stack.tsx';

const SAID_FOR_MS = 5000;
const MS_TO_READ_A_LETTER = 50;

function Content({ section, name, query }: Route): VNode {
  if (section === 'alerts') return name ? <AlertView id={name} /> : <AlertsView query={query} />;
  if (section === 'compliance') return <ComplianceView query={query} />;
  if (section === 'holds') return <HoldsView query={query} />;
  if (section === 'heals') return <HealsView query={query} />;
  if (section === 'rollouts') return name ? <RolloutView id={name} query={query} /> : <RolloutsView query={query} />;
  if (section === 'stacks' && name.split('/').length > 2) return <ResourceView address={name} />;
  if (section === 'stacks' && name) return <StackView stack={name} query={query} />;
  return section && section !== 'stacks' ? <Empty title="There is no such page" /> : <OverviewView query={query} />;
}

function focusSearch(event: KeyboardEvent): void {
  const search = document.querySelector<HTMLInputElement>('input[type=search]');
  if (event.key !== '/' || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.select();
  search.focus();
}

const LEVELS: Record<Frame['level'], string> = {
  'read-only': 'Setpoint reports drift, and changes nothing',
  'heal-only': 'Setpoint changes resources that exist, and never creates or deletes one',
  'read-write': 'Setpoint creates, changes and deletes resources',
};

function Header({ frame, section }: { frame?: Frame; section: string }): VNode {
  const at = (...sections: string[]): 'page' | undefined => (sections.includes(section) ? 'page' : undefined);
  return (
    <header class="top">
      <a class="brand" href={linkTo('')}>
        Setpoint
      </a>
      <nav aria-label="Views">
        <a href={linkTo('')} aria-current={at('', 'stacks', 'rollouts')}>
          Overview
        </a>
        <a href={linkTo('alerts')} aria-current={at('alerts')}>
          Alerts {frame?.alerts ? <span class="count">{number(frame.alerts)}</span> : null}
        </a>
        <a href={linkTo('holds')} aria-current={at('holds')}>
          Holds
        </a>
        <a href={linkTo('heals')} aria-current={at('heals')}>
          Heals
        </a>
        <a href={linkTo('compliance')} aria-current={at('compliance')}>
          Compliance
        </a>
      </nav>
      {frame && (
        <p class="identity">
          <Who actor={frame.caller} />
          <span>
            {frame.account} · {frame.region} · <span title={LEVELS[frame.level]}>{frame.level}</span>
          </span>
        </p>
      )}
    </header>
  );
}

export function App(): VNode {
  const route = useRoute();
  const [frame, setFrame] = useState<Frame>();
  const [said, say] = useState('');
  const [refusal, refuse] = useState<Refusal>();
  const [attempts, setAttempts] = useState(0);
  const shell = useMemo<Shell>(
    () => ({ setFrame, say, refuse, attempts, countAttempt: () => setAttempts((before) => before + 1) }),
    [attempts],
  );
  const main = useRef<HTMLElement>(null);
  const place = `${route.section}/${route.name}`;
  const lastPlace = useRef(place);

  useEffect(() => {
    addEventListener('keydown', focusSearch);
    return () => removeEventListener('keydown', focusSearch);
  }, []);
  useEffect(() => {
    const timer = setTimeout(say, SAID_FOR_MS + said.length * MS_TO_READ_A_LETTER, '');
    return () => clearTimeout(timer);
  }, [said]);
  useEffect(() => {
    const title = route.name || route.section.replace(/^./, (first) => first.toUpperCase()) || 'Overview';
    document.title = `${frame?.alerts ? `(${frame.alerts}) ` : ''}${title} · Setpoint`;
  }, [route, frame?.alerts]);
  useLayoutEffect(() => {
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  return (
    <ShellContext.Provider value={shell}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Header frame={frame} section={route.section} />
      <main ref={main} tabIndex={-1}>
        {frame?.trouble && (
          <Notice tone="bad" title="Some of this may be out of date">
            {frame.trouble}
          </Notice>
        )}
        {frame?.level === 'read-only' && (
          <Notice tone="info" title="Setpoint is installed read-only">
            It reports drift, and heals nothing. To let it heal, run <code>setpoint install --heal-only</code>.
          </Notice>
        )}
        {frame?.pause && <PauseNotice pause={frame.pause} />}
        <Content key={place} {...route} />
      </main>
      <div class="toast">
        {refusal && (
          <Notice
            tone="bad"
            title={refusal.title}
            action={
              <button type="button" onClick={() => refuse(undefined)}>
                Dismiss
              </button>
            }
          >
            {withLocalTimes(refusal.reason)}
          </Notice>
        )}
        <output>{said && <span>{withLocalTimes(said)}</span>}</output>
      </div>
    </ShellContext.Provider>
  );
}
