/** The highest value seen of something that AWS limits. */
export class Gauge {
  private highest?: { value: number; where: string };

  constructor(
    private readonly name: string,
    private readonly unit: string,
    private readonly limit: number,
  ) {}

  see(value: number, where = ''): void {
    if (value > (this.highest?.value ?? 0)) this.highest = { value, where };
  }

  /** One that has seen nothing has shown nothing. */
  get holds(): boolean {
    return this.highest !== undefined && this.highest.value <= this.limit;
  }

  toString(): string {
    const figure = (value: number): string => `${value.toLocaleString('en-US')} ${this.unit}`.trimEnd();
    const seen = this.highest ? figure(this.highest.value) : 'not seen';
    const columns = [this.holds ? 'ok  ' : 'MISS', this.name.padEnd(34), seen.padStart(16)];
    return [...columns, `of ${figure(this.limit)}`.padEnd(20), this.highest?.where ?? ''].join(' ').trimEnd();
  }
}
