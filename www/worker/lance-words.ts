/** How the refusal starts beside which the page offers to add the rows anyway. */
export const MAY_HAVE_LANDED = "The rows were not added: an earlier add got no answer, and may have landed.";
