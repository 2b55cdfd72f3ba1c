// Prints ICU's root collation elements for collation-table.mjs. A line for each character and each
// contraction: its code points, a tab, then "primary.secondary" for each element, all in hex.
#include <stdio.h>
#include <unicode/ucoleitr.h>
#include <unicode/uset.h>
#include <unicode/utf16.h>

static UErrorCode status = U_ZERO_ERROR;

static void print(UCollationElements *elements, const UChar *text, int length) {
  for (int at = 0; at < length;) {
    UChar32 code;
    U16_NEXT(text, at, length, code);
    printf("%x ", code);
  }
  putchar('\t');
  ucol_setText(elements, text, length, &status);
  for (int32_t order; (order = ucol_next(elements, &status)) != UCOL_NULLORDER;) {
    // The iterator gives a long element in two halves, and marks the second.
    int is_second_half = (order & 0xc0) == 0xc0;
    printf("%s%x.%x", is_second_half ? "+" : " ", ucol_primaryOrder(order), ucol_secondaryOrder(order));
  }
  putchar('\n');
}

int main(void) {
  UCollator *collator = ucol_open("und-u-ks-level2", &status);
  UCollationElements *elements = ucol_openElements(collator, NULL, 0, &status);
  UChar text[16];
  printf("%s\n", U_ICU_VERSION);
  for (UChar32 code = 0; code <= 0x10ffff; code++) {
    int length = 0;
    U16_APPEND_UNSAFE(text, length, code);
    if (!U_IS_SURROGATE(code)) print(elements, text, length);
  }
  USet *contractions = uset_openEmpty();
  ucol_getContractionsAndExpansions(collator, contractions, NULL, 1, &status);
  for (int item = 0; item < uset_getItemCount(contractions); item++) {
    UChar32 first, last;
    int length = uset_getItem(contractions, item, &first, &last, text, 16, &status);
    if (length > 0) print(elements, text, length);
  }
  return U_FAILURE(status);
}
