"""The fixed parts of an exported C file. ``${p}`` is the prefix; ``c_source`` fills in all."""

HEAD = """\
/* An AdaBoost model, exported by adaboost_c. C99; link with the math library (-lm).
 *
 * A row is ${p}_n_features doubles. NAN is a missing value, a category is its code from
 * ${p}_category_code, a date is seconds since 1970 in UTC, and a duration is seconds.
 * No function keeps state, so any thread may call them.
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Missing values need NAN: compile without -ffast-math and -ffinite-math-only."
#endif

extern const int ${p}_n_features, ${p}_n_scores, ${p}_n_classes;
/* UTF-8 texts, each list ending in NULL. */
extern const char *const ${p}_feature_names[], *const ${p}_labels[];

/* The code of a category, or NAN for NULL and for a text that training didn't see. */
double ${p}_category_code(int feature, const char *text);
/* Writes ${p}_n_scores values. */
void ${p}_decision(const double *row, double *out);
$declarations

const int ${p}_n_features = $n_features, ${p}_n_scores = $n_outputs, ${p}_n_classes = $n_classes;
const char *const ${p}_feature_names[] = {$names};
const char *const ${p}_labels[] = {$labels};

/* At a split, child is the left child and the right one follows it. At a leaf, feature is -1 and
 * child is a row of values. A categorical split's set starts at bits[subset]; others have -1. */
static const struct ${p}_node {
    double threshold;
    int32_t feature, child, subset, missing_left;
} ${p}_nodes[] = {$nodes};
static const int32_t ${p}_roots[] = {$roots};
static const double ${p}_values[][$n_outputs] = {$values};
static const uint32_t ${p}_bits[] = {$bits};

/* A feature's categories, in the order of strcmp, run from its start to the next one's. */
static const int32_t ${p}_category_starts[] = {$category_starts};
static const struct ${p}_category {
    const char *text;
    int32_t code;
} ${p}_categories[] = {$categories};

static int ${p}_compare_text(const void *text, const void *category) {
    return strcmp((const char *)text, ((const struct ${p}_category *)category)->text);
}

double ${p}_category_code(int feature, const char *text) {
    const int32_t *start;
    const struct ${p}_category *found;
    if (!text || feature < 0 || feature >= $n_coded) return NAN;
    start = ${p}_category_starts + feature;
    found = (const struct ${p}_category *)bsearch(text, ${p}_categories + start[0],
        (size_t)(start[1] - start[0]), sizeof *found, ${p}_compare_text);
    return found ? (double)found->code : (double)NAN;
}

static const double *${p}_leaf(const double *row, int32_t tree) {
    const struct ${p}_node *node = ${p}_nodes + ${p}_roots[tree];
    while (node->feature >= 0) {
        const double x = row[node->feature];
        int left = node->missing_left;
        if (!$has_subsets || node->subset < 0) {
            left = (x <= node->threshold) | (left & (x != x));
        } else {
            const int32_t *start = ${p}_category_starts + node->feature;
            if (x >= 0 && x < start[1] - start[0])
                left = (int)(${p}_bits[node->subset + (int32_t)x / 32] >> (int32_t)x % 32 & 1);
        }
        node = ${p}_nodes + node->child + !left;
    }
    return ${p}_values[node->child];
}
"""

MEDIAN = """
static const double ${p}_weights[] = {$weights};

struct ${p}_vote {
    double value, weight;
};

static int ${p}_compare_votes(const void *first, const void *second) {
    const double a = ((const struct ${p}_vote *)first)->value;
    const double b = ((const struct ${p}_vote *)second)->value;
    return (a > b) - (a < b);
}

double ${p}_predict(const double *row) {
    struct ${p}_vote votes[$n_trees];
    double held = 0;
    int32_t tree;
    for (tree = 0; tree < $n_trees; tree++) {
        votes[tree].value = *${p}_leaf(row, tree);
        votes[tree].weight = ${p}_weights[tree];
    }
    qsort(votes, $n_trees, sizeof *votes, ${p}_compare_votes);
    for (tree = 0; tree < $n_trees - 1; tree++) {
        held += votes[tree].weight;
        if (held >= $half_weight) break;
    }
    return votes[tree].value;
}

void ${p}_decision(const double *row, double *out) { *out = ${p}_predict(row); }
"""

SUM = """
/* 0 for a class that had no weight in training, and is never predicted. */
static const unsigned char ${p}_present[] = {$present};

/* The values lie on a grid on which these sums are exact. */
static void ${p}_totals(const double *row, double *out) {
    double totals[$n_outputs] = {0};
    for (int32_t tree = 0; tree < $n_trees; tree++) {
        const double *leaf = ${p}_leaf(row, tree);
        for (int k = 0; k < $n_outputs; k++) totals[k] += leaf[k];
    }
    memcpy(out, totals, sizeof totals);
}
"""

SIGMOID = """
static double ${p}_sigmoid(double total) { return 1 / (1 + exp(-total * $scale)); }

void ${p}_decision(const double *row, double *out) {
    ${p}_totals(row, out);
    for (int k = 0; k < $n_outputs; k++) out[k] /= $divisor;
}
"""

BINARY = """
void ${p}_proba(const double *row, double *out) {
    double total;
    ${p}_totals(row, &total);
    for (int k = 0; k < $n_classes; k++)
        out[k] = ${p}_present[1 - k] ? ${p}_sigmoid(k ? total : -total) * ${p}_present[k] : 1;
}

int ${p}_predict(const double *row) {
    double total;
    ${p}_totals(row, &total);
    return ${p}_present[1] && (total > $cut || !${p}_present[0]);
}
"""

MULTILABEL = """
void ${p}_proba(const double *row, double *out) {
    ${p}_totals(row, out);
    for (int k = 0; k < $n_outputs; k++) out[k] = ${p}_sigmoid(out[k]) * ${p}_present[k];
}

void ${p}_predict(const double *row, int *out) {
    double totals[$n_outputs];
    ${p}_totals(row, totals);
    for (int k = 0; k < $n_outputs; k++) out[k] = ${p}_present[k] && totals[k] > $cut;
}
"""

SOFTMAX = """
static int ${p}_winner(const double *row, double *totals) {
    int best = $first_present;
    ${p}_totals(row, totals);
    for (int k = 0; k < $n_outputs; k++)
        if (${p}_present[k] && totals[k] > totals[best]) best = k;
    return best;
}

void ${p}_decision(const double *row, double *out) {
    const int best = ${p}_winner(row, out);
    const double most = out[best];
    for (int k = 0; k < $n_outputs; k++) out[k] = (out[k] < most ? out[k] : most) / $divisor;
}

void ${p}_proba(const double *row, double *out) {
    const int best = ${p}_winner(row, out);
    const double most = out[best];
    double sum = 0;
    for (int k = 0; k < $n_outputs; k++)
        sum += out[k] = ${p}_present[k] ? exp((out[k] - most) * $scale) : 0;
    for (int k = 0; k < $n_outputs; k++) out[k] /= sum;
}

int ${p}_predict(const double *row) {
    double totals[$n_outputs];
    return ${p}_winner(row, totals);
}
"""

PROBA = """\
/* Writes ${p}_n_classes probabilities. */
void ${p}_proba(const double *row, double *out);
"""
PREDICT_CLASS = """\
/* The predicted class, as a position in ${p}_labels. */
int ${p}_predict(const double *row);"""
PREDICT_LABELS = """\
/* Writes 0 or 1 for each of the ${p}_n_classes labels. */
void ${p}_predict(const double *row, int *out);"""
PREDICT_VALUE = """\
/* The weighted median of the trees' values. */
double ${p}_predict(const double *row);"""

#: For each kind of link, its declarations and definitions.
LINKS = {
    "binary": (PROBA + PREDICT_CLASS, SUM + SIGMOID + BINARY),
    "softmax": (PROBA + PREDICT_CLASS, SUM + SOFTMAX),
    "multilabel": (PROBA + PREDICT_LABELS, SUM + SIGMOID + MULTILABEL),
    "median": (PREDICT_VALUE, MEDIAN),
}
