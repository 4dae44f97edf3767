/* Greedy clustering of a dependency graph, in linear time. It fuses tasks into stages, and stages
 * into groups. */
#ifndef COTAN_PLAN_CLUSTER_H
#define COTAN_PLAN_CLUSTER_H

#include "base/guard.h"

typedef struct {
    int from, to;  /* from < to */
    bool joinable; /* the two may be in one cluster */
} Edge;

typedef VECTOR(Edge) EdgeList;

typedef struct {
    int item_count;
    EdgeList dependencies;
    EdgeList affinities; /* pairs that gain by being together, though neither needs the other */
    /* A cluster is named after one of its items. With `commit`, `other` does join `into`. */
    bool (*join)(void *context, int into, int other, bool commit);
    void *context;
} ClusterProblem;

/* Clusters in an order in which they can run, each with its items in their own order. */
typedef struct {
    int count;
    int *first; /* into `items`, with one more at the end */
    int *items;
    int *cluster_of;
    int *names;
} Clusters;

Clusters cluster(const ClusterProblem *problem);

#endif
