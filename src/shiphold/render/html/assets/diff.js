// Which words of two texts differ, by their longest common subsequence.

const MOST_CELLS = 16_000_000;

function wordsOf(text) {
  return text.match(/[\p{L}\p{N}_]+|\s+|[^]/gu) ?? [];
}

/** For each text, its runs as {text, differs}. */
function diff(leftText, rightText) {
  const [left, right] = [leftText, rightText].map(wordsOf);
  const [leftShared, rightShared] = sharedWords(left, right);
  return [runsOf(left, leftShared), runsOf(right, rightShared)];
}

function sharedWords(left, right) {
  const shared = [new Uint8Array(left.length), new Uint8Array(right.length)];
  const share = (i, j) => (shared[0][i] = shared[1][j] = 1);
  let start = 0;
  while (start < left.length && left[start] === right[start]) share(start, start++);
  // A rest too large to align is marked as a whole.
  if ((left.length - start) * (right.length - start) <= MOST_CELLS) {
    for (const [i, j] of commonSubsequence(left.slice(start), right.slice(start))) {
      share(start + i, start + j);
    }
  }
  return shared;
}

function* commonSubsequence(left, right) {
  const longest = Array.from({ length: left.length + 1 }, () => new Uint16Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const skipping = Math.max(longest[i + 1][j], longest[i][j + 1]);
      longest[i][j] = left[i] === right[j] ? longest[i + 1][j + 1] + 1 : skipping;
    }
  }
  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    if (left[i] === right[j]) yield [i++, j++];
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
}

function runsOf(words, shared) {
  const runs = [];
  words.forEach((text, n) => {
    const bridgesTwoChanges = text === " " && shared[n - 1] === 0 && shared[n + 1] === 0;
    const differs = !shared[n] || bridgesTwoChanges;
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += text;
    else runs.push({ text, differs });
  });
  return runs;
}
