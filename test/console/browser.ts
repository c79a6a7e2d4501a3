import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished } from 'vitest';
import { type ConsoleOptions, serveConsole } from '../../lib/console/server/server.ts';
import { chromiumPath, launchChromium, NO_CHROMIUM } from '../../scripts/chromium.ts';
import { userNamed, type World } from './world.ts';

export const WIDE = { width: 1280, height: 720 };
export const NARROW = { width: 390, height: 800 };

/** Chromium can take longer to start or stop on a busy machine than a hook is given. */
const LAUNCH_WITHIN_MS = 120_000;

/** The real page and the real server, over a ledger that a test fills. */
export class Screen {
  constructor(
    readonly page: Page,
    private readonly world: World,
  ) {}

  /** Has the page read again now, as it would in two seconds. */
  async update() {
    this.world.now += 2000;
    await this.page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  }

  async open(place: string) {
    this.world.now += 2000;
    await this.page.evaluate((hash) => location.assign(hash), `#/${place}`);
  }

  async shows(text: string | RegExp, within: Page | Locator = this.page) {
    const found = within.getByText(text).filter({ visible: true }).first();
    await found.waitFor();
    return found;
  }

  get dialog() {
    return this.page.getByRole('dialog');
  }

  card(name: string) {
    return this.page.getByRole('region', { name, exact: true });
  }

  button(name: string, within: Page | Locator = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  link(name: string | RegExp) {
    return this.page.getByRole('link', { name });
  }

  /** Presses a button, fills in its dialog by the fields' labels, and confirms. */
  async confirm(name: string, fields: Record<string, string> = {}, within?: Locator) {
    await this.button(name, within).click();
    for (const [label, value] of Object.entries(fields)) await this.dialog.getByLabel(label).fill(value);
    await this.button(name, this.dialog).click();
  }

  /** Whether all of it lies within the window, or within a frame that scrolls. */
  async isInView(inner: Locator, frame?: Locator) {
    const box = await inner.boundingBox();
    const outer = frame ? await frame.boundingBox() : { x: 0, y: 0, ...(this.page.viewportSize() ?? WIDE) };
    if (!box || !outer) return false;
    const [x, y] = [box.x - outer.x, box.y - outer.y];
    return x >= 0 && y >= 0 && x + box.width <= outer.width && y + box.height <= outer.height;
  }

  /** A time as the page writes it. */
  local(time: number) {
    return this.page.evaluate(
      (ms) => new Date(ms).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' }),
      time,
    );
  }
}

/** One browser for a file. Returns the way to serve a world's console, and open it at a place. */
export function withBrowser() {
  const mishaps: string[] = [];
  let browser: Browser | undefined;
  let page: Page;
  // On a new port, Chromium would start a new process.
  let port: number | undefined;
  beforeAll(async () => {
    if (!chromiumPath) return;
    browser = await launchChromium();
    page = await browser.newPage({ viewport: WIDE, reducedMotion: 'reduce' });
    page.setDefaultTimeout(20_000);
    page.on('pageerror', (error) => mishaps.push(error.message));
    page.on('dialog', (dialog) => mishaps.push(`a script ran: ${dialog.message()}`));
  }, LAUNCH_WITHIN_MS);
  beforeEach(({ skip }) => skip(!chromiumPath, NO_CHROMIUM));
  afterEach(() => expect(mishaps.splice(0)).toEqual([]));
  afterAll(() => browser?.close(), LAUNCH_WITHIN_MS);

  return async (world: World, place: string, options: Partial<ConsoleOptions> = {}) => {
    const { link, close } = await serveConsole(world.plane, { port, caller: userNamed('me'), ...options });
    port = Number(new URL(link).port);
    onTestFinished(close);
    await page.setViewportSize(WIDE);
    await page.goto(`${link}#/${place}`);
    return new Screen(page, world);
  };
}
