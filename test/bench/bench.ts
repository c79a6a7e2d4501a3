import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Figure } from './figures.ts';
import { Site } from './site.ts';
import { adoptWithTerraform } from './terraform.ts';

export interface Settings {
  runs: number;
  /** Of heals, over all runs. */
  samples: number;
  /** Left out where Terraform cannot be run. */
  plugins?: string;
}

export interface Row {
  title: string;
  measure(bench: Bench): Promise<Figure[]>;
}

type Plan = () => Promise<void>;

/** What the rows share. Each part is set up when a row first asks for it. */
export class Bench {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'setpoint-bench-'));
  private readonly sites = new Map<number, Promise<Site>>();
  private readonly started: Site[] = [];
  private terraform?: Promise<Plan>;

  constructor(readonly settings: Settings) {}

  /** Each size has a cloud to itself, so that they can take turns, and so that no listing holds another's resources. */
  site(resources: 100 | 1000 | 10_000): Promise<Site> {
    const site = this.sites.get(resources) ?? this.newSite(resources);
    this.sites.set(resources, site);
    return site;
  }

  private async newSite(resources: number): Promise<Site> {
    const site = await Site.start();
    this.started.push(site);
    console.error(`Making ${resources.toLocaleString('en-US')} resources…`);
    await site.populate(resources, join(this.folder, String(resources)));
    return site;
  }

  /** `terraform plan` of the 1,000, if Terraform can be run. */
  async terraformPlan(): Promise<Plan | undefined> {
    const { plugins } = this.settings;
    if (plugins) this.terraform ??= this.adopt(plugins);
    return this.terraform;
  }

  private async adopt(plugins: string): Promise<Plan> {
    const site = await this.site(1000);
    console.error('Importing them into Terraform…');
    const plan = await adoptWithTerraform(site, plugins, mkdtempSync(join(this.folder, 'terraform-')));
    await site.settle();
    return plan;
  }

  async close(): Promise<void> {
    await Promise.all(this.started.map((site) => site.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
