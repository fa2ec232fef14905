// A negative index is a property key, so this makes about a million strings.
const reach = [];
for (let d = 0; d < 1400; d++)
  for (let k = -d; k <= d; k += 2)
    reach[k] = (reach[k - 1] ?? 0) + 1;
