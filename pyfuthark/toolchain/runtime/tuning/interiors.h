// Finding the steps of a loop for which its plain version is right. See interiors.py.
//
// Sums are taken in 128 bits, so that no bound can be met by wrapping round.

typedef __int128 pf_wide;

// Fewer steps than these do not repay the searches: in a whole loop, and in what is left of one.
enum { PF_SHORTEST_SPLIT = 24, PF_SHORTEST_INTERIOR = 16 };

// Seen from the step `at`: up to `end` no quotient changes, and from `first` up to `last` every
// assumption holds. Each function below can only narrow these.
struct pf_interior {
  int64_t at, first, last, end;
};

// Assume that low <= slope * step + offset <= high, where the slope is 1 or -1.
PF_UNSEEN void pf_assume_within(struct pf_interior *interior, int slope, int64_t offset,
                                pf_wide low, pf_wide high) {
  pf_wide first = slope > 0 ? low - offset : offset - high;
  pf_wide last = (slope > 0 ? high - offset : offset - low) + 1;
  if (first > interior->first) {
    interior->first = first < interior->end ? first : interior->end;
  }
  if (last < interior->last) {
    interior->last = last > interior->at ? last : interior->at;
  }
}

// Assume that slope * step + offset != value, even after wrapping round.
PF_UNSEEN void pf_assume_unequal(struct pf_interior *interior, int slope, int64_t offset,
                                 int64_t value) {
  int64_t step = slope > 0 ? sub64(value, offset) : sub64(offset, value);
  if (step == interior->first && step < interior->end) {
    interior->first++;
  } else if (step > interior->first && step < interior->last) {
    interior->last = step;
  }
}

// Assume something that is the same at every step.
PF_UNSEEN void pf_assume(struct pf_interior *interior, bool holds) {
  if (!holds) {
    interior->last = interior->at;
  }
}

// (step + offset) / divisor, rounded down, and assume that it stays the same.
PF_UNSEEN int64_t pf_steady_quotient(struct pf_interior *interior, int64_t offset,
                                     int64_t divisor) {
  int64_t dividend;
  if (divisor < PF_SHORTEST_INTERIOR || __builtin_add_overflow(interior->at, offset, &dividend)) {
    pf_assume(interior, false);
    return 0;
  }
  int64_t quotient = dividend / divisor, remainder = dividend % divisor;
  pf_wide end = (pf_wide)interior->at + (remainder < 0 ? 0 : divisor) - remainder;
  if (end < interior->end) {
    interior->end = end;
  }
  return quotient - (remainder < 0);
}

// Where the plain version must stop, if it starts at `at`. That is `at` if it cannot.
PF_UNSEEN int64_t pf_plain_until(struct pf_interior interior) {
  return interior.first > interior.at ? interior.at : smin64(interior.last, interior.end);
}

// Where the original must stop, so that the interior is looked for again.
PF_UNSEEN int64_t pf_original_until(struct pf_interior interior) {
  return interior.first > interior.at ? smin64(interior.first, interior.end) : interior.end;
}
