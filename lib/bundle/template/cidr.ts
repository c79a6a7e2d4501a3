import ipaddr from 'ipaddr.js';

/** The first `count` blocks of `hostBits` bits inside `block`, or why there are none. */
export function subnetsOf(block: string, count: number, hostBits: number): string[] | string {
  if (!ipaddr.isValidCIDR(block)) return 'its first argument is not a CIDR block';
  if (!Number.isInteger(count) || count < 1 || count > 256) return 'the count must be from 1 to 256';
  const [address, prefix] = ipaddr.parseCIDR(block);
  const bytes = address.toByteArray();
  const spareBits = bytes.length * 8 - prefix;
  if (!Number.isInteger(hostBits) || hostBits < 0 || count * 2 ** hostBits > 2 ** spareBits) {
    return 'the block is too small for that many subnets of that size';
  }
  const start = (BigInt(`0x${Buffer.from(bytes).toString('hex')}`) >> BigInt(spareBits)) << BigInt(spareBits);
  return Array.from({ length: count }, (_, index) => {
    const digits = (start + (BigInt(index) << BigInt(hostBits))).toString(16).padStart(bytes.length * 2, '0');
    return `${ipaddr.fromByteArray([...Buffer.from(digits, 'hex')])}/${bytes.length * 8 - hostBits}`;
  });
}
