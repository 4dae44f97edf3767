#include "plan/cluster.h"

/* Clusters further apart than this are not joined, so that no join costs more than a constant. */
enum { FARTHEST = 4096, MOST_STEPS = 2048, NONE = -1, SEVERAL = -2 };

typedef struct {
    int name;                  /* followed to its end, the item's cluster */
    int before, after;         /* the clusters, in running order */
    int rank;                  /* grows along that order */
    int first_edge, last_edge; /* the dependencies that come in */
    int mark;
} Item;

typedef struct {
    const ClusterProblem *problem;
    Item *items; /* with the list's head at the end */
    int *next_edge;
    int mark, steps;
    int between[MOST_STEPS], ranks[MOST_STEPS];
} Clusterer;

static int name_of(const Clusterer *clusterer, int item) {
    Item *items = clusterer->items;
    while (items[item].name != item)
        item = items[item].name = items[items[item].name].name;
    return item;
}

static void link_pair(Item *items, int first, int second) {
    items[first].after = second;
    items[second].before = first;
}

static void absorb(const Clusterer *clusterer, int into, int other) {
    Item *items = clusterer->items, *joined = &items[into], *gone = &items[other];
    clusterer->problem->join(clusterer->problem->context, into, other, true);
    gone->name = into;
    link_pair(items, gone->before, gone->after);
    if (gone->first_edge == NONE)
        return;
    *(joined->first_edge == NONE ? &joined->first_edge : &clusterer->next_edge[joined->last_edge]) =
        gone->first_edge;
    joined->last_edge = gone->last_edge;
}

/* Whether a cluster needs a marked one. A joinable edge from `partner` does not count. */
static bool needs_marked(Clusterer *clusterer, int name, int partner) {
    Item *item = &clusterer->items[name];
    for (int *link = &item->first_edge; *link != NONE; clusterer->steps++) {
        const Edge *edge = &clusterer->problem->dependencies.items[*link];
        int source = name_of(clusterer, edge->from);
        if (source == name && *link != item->last_edge) {
            *link = clusterer->next_edge[*link];
            continue;
        }
        if (clusterer->items[source].mark == clusterer->mark &&
            !(source == partner && edge->joinable))
            return true;
        link = &clusterer->next_edge[*link];
    }
    return false;
}

/* The joined cluster takes the later one's place, and what needs the earlier one moves after it. */
static void reorder(Clusterer *clusterer, int later, int count) {
    Item *items = clusterer->items;
    int previous = items[clusterer->between[0]].before, following = items[later].after, placed = 0;
    for (int i = 0; i < count; i++)
        clusterer->ranks[i] = items[clusterer->between[i]].rank;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < count; i++) {
            int name = clusterer->between[i];
            if ((items[name].mark == clusterer->mark) != round)
                continue;
            items[name].rank = clusterer->ranks[placed++];
            link_pair(items, previous, name);
            previous = name;
        }
    }
    link_pair(items, previous, following);
}

static void try_to_join(Clusterer *clusterer, int a, int b) {
    Item *items = clusterer->items;
    a = name_of(clusterer, a), b = name_of(clusterer, b);
    int earlier = items[a].rank < items[b].rank ? a : b, later = a + b - earlier, count = 0;
    if (a == b || items[later].rank - items[earlier].rank > FARTHEST ||
        !clusterer->problem->join(clusterer->problem->context, later, earlier, false))
        return;
    items[earlier].mark = ++clusterer->mark;
    clusterer->steps = 0;
    for (int name = items[earlier].after; name != later; name = items[name].after) {
        if (++clusterer->steps >= MOST_STEPS)
            return;
        if (needs_marked(clusterer, name, NONE))
            items[name].mark = clusterer->mark;
        clusterer->between[count++] = name;
    }
    if (needs_marked(clusterer, later, earlier))
        return;
    clusterer->between[count++] = later;
    absorb(clusterer, later, earlier);
    reorder(clusterer, later, count);
}

/* An item whose users are all in one cluster joins it, however far away. What is only needed late,
 * such as a partial derivative, is then computed late instead of being stored. */
static void join_sole_users(const Clusterer *clusterer) {
    const ClusterProblem *problem = clusterer->problem;
    int *user = SCRATCH(int, problem->item_count);
    for (int i = 0; i < problem->item_count; i++)
        user[i] = NONE;
    for (int i = problem->item_count - 1; i >= 0; i--) {
        bool joins = user[i] >= 0 && problem->join(problem->context, user[i], i, false);
        int name = joins ? user[i] : i;
        for (int e = clusterer->items[i].first_edge; e != NONE; e = clusterer->next_edge[e]) {
            const Edge *edge = &problem->dependencies.items[e];
            int *known = &user[edge->from];
            *known = edge->joinable && (*known == NONE || *known == name) ? name : SEVERAL;
        }
        if (joins)
            absorb(clusterer, name, i);
    }
}

static Clusters collect(const Clusterer *clusterer) {
    int count = clusterer->problem->item_count;
    Item *items = clusterer->items;
    Clusters clusters = {.first = SCRATCH(int, count + 2),
                         .items = SCRATCH(int, count),
                         .cluster_of = SCRATCH(int, count),
                         .names = SCRATCH(int, count)};
    for (int name = items[count].after; name != count; name = items[name].after) {
        clusters.names[clusters.count] = name;
        items[name].rank = clusters.count++;
    }
    for (int i = 0; i < count; i++) {
        clusters.cluster_of[i] = items[name_of(clusterer, i)].rank;
        clusters.first[clusters.cluster_of[i] + 2]++;
    }
    for (int c = 0; c < clusters.count; c++)
        clusters.first[c + 2] += clusters.first[c + 1];
    for (int i = 0; i < count; i++)
        clusters.items[clusters.first[clusters.cluster_of[i] + 1]++] = i;
    return clusters;
}

Clusters cluster(const ClusterProblem *problem) {
    int count = problem->item_count;
    const EdgeList *edges = &problem->dependencies;
    Clusterer *clusterer = SCRATCH(Clusterer, 1);
    Item *items = clusterer->items = SCRATCH(Item, count + 1);
    clusterer->problem = problem;
    clusterer->next_edge = SCRATCH(int, edges->count);
    for (int i = 0; i <= count; i++)
        items[i] = (Item){i, i ? i - 1 : count, i < count ? i + 1 : 0, i, NONE, NONE, 0};
    for (int e = 0; e < edges->count; e++) {
        Item *user = &items[edges->items[e].to];
        clusterer->next_edge[e] = user->first_edge;
        user->last_edge = user->first_edge == NONE ? e : user->last_edge;
        user->first_edge = e;
    }
    join_sole_users(clusterer);
    for (int e = 0; e < edges->count; e++)
        if (edges->items[e].joinable)
            try_to_join(clusterer, edges->items[e].from, edges->items[e].to);
    for (int e = 0; e < problem->affinities.count; e++)
        try_to_join(clusterer, problem->affinities.items[e].from, problem->affinities.items[e].to);
    return collect(clusterer);
}
