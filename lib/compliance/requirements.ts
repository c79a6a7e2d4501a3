export const STANDARDS = {
  cis: 'CIS AWS Foundations Benchmark v5.0.0',
  nist: 'NIST SP 800-53 Rev. 5',
  pci: 'PCI DSS v4.0.1',
} as const;

export type Standard = keyof typeof STANDARDS;

export const REQUIREMENTS: Record<string, Partial<Record<Standard, string>>> = {};
