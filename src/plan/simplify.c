#include "plan/tasks.h"

bool same_access(int rank, const Access *a, const Access *b) {
    return a->task == b->task && a->offset == b->offset &&
           shape_equal((Shape){rank, a->strides}, (Shape){rank, b->strides});
}

static bool reads_in_order(Shape domain, const Access *access) {
    return access->offset == 0 && is_row_major(domain, access->strides);
}

bool reads_pointwise(const Tasks *tasks, Shape domain, const Access *access) {
    const Task *source = &tasks->all.items[access->task];
    return source->kind == TASK_MAP && shape_equal(source->domain, domain) &&
           reads_in_order(domain, access);
}

/* Gives each task's last live reader. */
static int *mark_live(const Tasks *tasks) {
    int *last_reader = SCRATCH(int, tasks->all.count);
    for (int i = tasks->all.count - 1; i >= 0; i--) {
        Task *task = &tasks->all.items[i];
        task->live = task->is_output || last_reader[i] > 0;
        for (int k = 0; k < task->operand_count && task->live; k++)
            last_reader[task->operands[k].task] = MAX(last_reader[task->operands[k].task], i);
    }
    return last_reader;
}

static void overwrite_in_place(const Tasks *tasks, const int *last_reader) {
    for (Task *task = tasks->all.items; task < tasks->all.items + tasks->all.count; task++) {
        if (!task->live || !task->in_place)
            continue;
        Access *base = &task->operands[0];
        Task *copy = &tasks->all.items[base->task];
        const Task *original = &tasks->all.items[copy->operands[0].task];
        if (last_reader[copy->operands[0].task] == base->task && !original->is_output &&
            (original->kind != TASK_ARGUMENT || original->donated) &&
            original->size == copy->size && reads_in_order(copy->domain, &copy->operands[0])) {
            base->task = copy->operands[0].task;
            copy->live = false;
        }
        task->storage = tasks->all.items[base->task].storage;
    }
}

/* How the users of a task read it. */
typedef struct {
    Shape domain;
    Access *first; /* the others are alike, unless `mixed` */
    bool mixed;
    bool moved; /* the task has taken on that domain */
} Readers;

static bool repeats_elements(const Task *task, Shape domain, const Access *access) {
    for (int axis = 0; axis < domain.rank; axis++)
        if (access->strides[axis] == 0)
            return true;
    return shape_size(domain) > task->size;
}

/* The map then computes just the elements that are read, in their readers' order, and can fuse. */
static bool move_view_to_operands(Task *task, const Readers *readers) {
    Layout picked = layout_of(readers->domain, readers->first->offset, readers->first->strides);
    Access moved[MOST_OPERANDS];
    for (int k = 0; k < task->operand_count; k++) {
        Layout layout =
            layout_of(task->domain, task->operands[k].offset, task->operands[k].strides);
        if (!layout_compose(&picked, &layout, &layout))
            return false;
        moved[k] = (Access){task->operands[k].task, layout.offset,
                            SCRATCH_COPY(int64_t, layout.strides, layout.rank)};
    }
    for (int k = 0; k < task->operand_count; k++)
        task->operands[k] = moved[k];
    task->domain = readers->domain;
    task->size = shape_size(task->domain);
    return true;
}

static void note_reads(const Task *task, Readers *all) {
    for (int k = 0; k < task->operand_count; k++) {
        Readers *readers = &all[task->operands[k].task];
        if (!is_loop(task) || k < first_read(task))
            readers->mixed = true;
        else if (!readers->first)
            readers->domain = task->domain, readers->first = &task->operands[k];
        else
            readers->mixed |= !shape_equal(readers->domain, task->domain) ||
                              !same_access(task->domain.rank, readers->first, &task->operands[k]);
    }
}

static void move_views(const Tasks *tasks) {
    Readers *all = SCRATCH(Readers, tasks->all.count);
    for (int i = tasks->all.count - 1; i >= 0; i--) {
        Task *task = &tasks->all.items[i];
        Readers *readers = &all[i];
        if (!task->live)
            continue;
        readers->moved = task->kind == TASK_MAP && !task->is_output && !readers->mixed &&
                         !reads_pointwise(tasks, readers->domain, readers->first) &&
                         !repeats_elements(task, readers->domain, readers->first) &&
                         move_view_to_operands(task, readers);
        note_reads(task, all);
    }
    for (Task *task = tasks->all.items; task < tasks->all.items + tasks->all.count; task++) {
        for (int k = 0; k < task->operand_count && task->live; k++) {
            if (!all[task->operands[k].task].moved)
                continue;
            int64_t *strides = SCRATCH(int64_t, task->domain.rank);
            row_major_strides(task->domain, strides);
            task->operands[k].offset = 0;
            task->operands[k].strides = strides;
        }
    }
}

void tasks_simplify(Tasks *tasks) {
    overwrite_in_place(tasks, mark_live(tasks));
    move_views(tasks);
}
