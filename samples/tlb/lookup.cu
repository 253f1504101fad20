// Each thread reads one word at a random place of a table, as a hash join or an embedding does.
extern "C" __global__ void lookup(const unsigned* table, unsigned words, unsigned* out) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned hash = thread * 0x9e3779b9u;
  hash = (hash ^ hash >> 15) * 0x85ebca6bu;
  out[thread] = table[__umulhi(hash ^ hash >> 13, words)];
}
