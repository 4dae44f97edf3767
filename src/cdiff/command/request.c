#include "cdiff/command/request.h"

#include <getopt.h>
#include <stdlib.h>

enum { MOST_DIRECTIONS = 1024 };

const char diff_usage[] =
    "usage: cotan diff FILE.c... --fn NAME (--forward | --reverse) [OPTION...] [-- -I... -D...]\n"
    "Writes the derivative of a C function as OUT.c and OUT.h.\n\n"
    "  --dup P,...           give these parameters, paths (s.u) or globals a shadow;\n"
    "                        P:TYPE says what a void pointer points to\n"
    "  --dup-only P,...      the same, where the primal output is not wanted\n"
    "  --width N|any         carry N directions through one run\n"
    "  --dupv P[:STRIDE],... keep P's directions in one buffer, STRIDE elements apart (or `any`)\n"
    "  --lanes P,...         keep P's directions interleaved\n"
    "  --bind P=FUNCTION,... name the callback that the caller passes\n"
    "  --rule F=G,...        G gives the partial derivatives of F\n"
    "  --model F=G,...       differentiate G in place of F\n"
    "  --constant F,...      no derivative passes through F\n"
    "  --name NEW            the new function; by default NAME_fwd or NAME_rev\n"
    "  -o OUT.c              by default NEW.c\n"
    "  -p FOLDER             where compile_commands.json is, if not above FILE.c\n"
    "  --depfile FILE        write a makefile rule that lists the files read\n"
    "  --whole-file          the output also contains, and replaces, the input files\n"
    "  --threads             the new function may use OpenMP\n\n"
    "Without --fn, the requests are the files' comments that begin with \"cotan:\".\n";

static const struct option options[] = {
    {"fn", required_argument, NULL, 'f'},       {"name", required_argument, NULL, 'n'},
    {"forward", no_argument, NULL, 'F'},        {"reverse", no_argument, NULL, 'R'},
    {"dup", required_argument, NULL, 'd'},      {"dup-only", required_argument, NULL, 'd'},
    {"dupv", required_argument, NULL, 'v'},     {"lanes", required_argument, NULL, 'l'},
    {"width", required_argument, NULL, 'w'},    {"bind", required_argument, NULL, 'b'},
    {"rule", required_argument, NULL, 'r'},     {"model", required_argument, NULL, 'm'},
    {"constant", required_argument, NULL, 'c'}, {"threads", no_argument, NULL, 't'},
    {"whole-file", no_argument, NULL, 'W'},     {"depfile", required_argument, NULL, 'M'},
    {"help", no_argument, NULL, 'h'},           {0}};

/* At the separators that lie outside brackets, leaving out empty pieces. */
static Words split(const char *text, const char *separators) {
    Words pieces = {0};
    int depth = 0;
    for (const char *at = text;; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (*at && (depth > 0 || !strchr(separators, *at)))
            continue;
        text += MIN(strspn(text, " "), (size_t)(at - text));
        if (at > text)
            PUSH(pieces, format_text("%.*s", (int)(at - text), text));
        text = at + 1;
        if (!*at)
            return pieces;
    }
}

/* Arrows become dots. */
static const char *path_from(const Request *request, const char *text, size_t length) {
    Text path = {0};
    for (size_t i = 0; i < length; i++) {
        bool is_arrow = starts_with(text + i, "->");
        text_add(&path, "%c", is_arrow ? '.' : text[i]);
        i += is_arrow;
    }
    if (!path.length || path.chars[strspn(path.chars, NAME_CHARACTERS ".")])
        refuse(request->location, "\"%s\" is no name or path; write it as x or s.u", text);
    return path.chars;
}

static void add_shadowed(Request *request, const char *list, int layout) {
    Words items = split(list, ",");
    for (int i = 0; i < items.count; i++) {
        const char *item = items.items[i], *colon = strchr(item, ':');
        Shadowed shadowed = {path_from(request, item, strcspn(item, ":")), NULL, NULL, layout};
        if (colon && layout == STRIDED) {
            shadowed.stride = colon + 1;
        } else if (colon) {
            /* p:Context.u is the path p.u. */
            int length = (int)strcspn(colon + 1, ".");
            shadowed.type = format_text("%.*s", length, colon + 1);
            const char *path = format_text("%s%s", shadowed.path, colon + 1 + length);
            shadowed.path = path_from(request, path, strlen(path));
        }
        PUSH(request->shadowed, shadowed);
    }
}

static void add_pairings(const Request *request, Pairings *pairings, const char *list,
                         bool is_paired) {
    Words items = split(list, ",");
    for (int i = 0; i < items.count; i++) {
        const char *item = items.items[i], *equals = strchr(item, '=');
        if (is_paired != (equals != NULL))
            refuse(request->location, "\"%s\" has the wrong form; write %s", item,
                   is_paired ? "NAME=FUNCTION" : "a name alone");
        PUSH(*pairings, (Pairing){path_from(request, item, strcspn(item, "=")),
                                  equals ? equals + 1 : NULL, request->location});
    }
}

static int width_from(const Request *request, const char *text) {
    char *end;
    long width = strtol(text, &end, 10);
    if (same_text(text, "any"))
        return ANY_WIDTH;
    if (*end || width < 1 || width > MOST_DIRECTIONS)
        refuse(request->location, "the width is \"%s\"; give a number from 1 to %d, or `any`", text,
               MOST_DIRECTIONS);
    return (int)width;
}

static void take_option(Job *job, Request *request, int option, const char *value) {
    const char **texts[] = {&request->function, &request->name, &job->output, &job->depfile,
                            &job->sources.database};
    Pairings *lists[] = {&request->binds, &job->rules, &job->models, &job->constants};
    static const char text_options[] = "fnoMp", list_options[] = "brmc", layouts[] = "dvl";
    if (strchr(text_options, option)) {
        *texts[strchr(text_options, option) - text_options] = value;
    } else if (strchr(list_options, option)) {
        add_pairings(request, lists[strchr(list_options, option) - list_options], value,
                     option != 'c');
    } else if (strchr(layouts, option)) {
        add_shadowed(request, value, (int)(strchr(layouts, option) - layouts));
    } else if (option == 'w') {
        request->width = width_from(request, value);
    } else if (option == 'F' || option == 'R') {
        if (request->mode == (option == 'F' ? REVERSE : FORWARD))
            refuse(request->location, "both modes are given; ask for one at a time");
        request->mode = option == 'F' ? FORWARD : REVERSE;
    }
    job->is_whole_file |= option == 'W';
    job->wants_help |= option == 'h';
}

static Request parse(Job *job, Words words, IrLocation location) {
    Request request = {.location = location};
    char **argv = SCRATCH(char *, words.count + 2);
    argv[0] = "cotan";
    for (int i = 0; i < words.count; i++)
        argv[i + 1] = (char *)words.items[i];
    optind = opterr = 0;
    for (int option;
         (option = getopt_long(words.count + 1, argv, "-:o:p:h", options, NULL)) != -1;) {
        if (option == '?' || option == ':' || (option == 1 && location.file))
            refuse(location, "%s %s; see cotan diff --help, and put the compiler's flags after --",
                   argv[optind - 1][0] == '-' || option == 1 ? argv[optind - 1] : argv[optind],
                   option == ':' ? "needs a value" : "is no option");
        if (option == 1)
            PUSH(job->sources.files, optarg);
        else
            take_option(job, &request, option, optarg);
    }
    for (int i = optind; i <= words.count; i++)
        PUSH(job->sources.flags, argv[i]);
    return request;
}

static bool asks_for_derivative(const Request *request) {
    return request->function || request->mode || request->shadowed.count || request->width ||
           request->binds.count;
}

static void add_request(Job *job, Request request) {
    if (!request.function || !request.mode)
        refuse(request.location, "%s; give %s",
               request.function ? "there is no mode" : "no function is named",
               request.function ? "--forward or --reverse" : "--fn NAME");
    if (!request.name)
        request.name =
            format_text("%s_%s", request.function, request.mode == FORWARD ? "fwd" : "rev");
    if (!is_identifier(request.name))
        refuse(request.location, "\"%s\" is no C name; give --fn and --name plain names",
               request.name);
    for (int i = 0; i < job->requests.count; i++)
        if (same_text(job->requests.items[i].name, request.name))
            refuse(request.location, "%s is asked for twice; give this one a --name", request.name);
    PUSH(job->requests, request);
}

Job job_from_command(Words words) {
    Job job = {0};
    Request request = parse(&job, words, (IrLocation){0});
    if (job.wants_help)
        return job;
    if (!job.sources.files.count)
        refuse((IrLocation){0}, "no file is given; see cotan diff --help");
    if (asks_for_derivative(&request))
        add_request(&job, request);
    return job;
}

void job_add_annotations(Job *job, const Program *program) {
    bool takes_requests = !job->requests.count;
    for (int i = 0; i < program->annotations.count; i++) {
        const Annotation *annotation = &program->annotations.items[i];
        Words all = split(annotation->text, " \t\r\n"), words = {0};
        for (int k = 0; k < all.count; k++)
            if (!same_text(all.items[k], "*"))
                PUSH(words, all.items[k]);
        /* Prose that happens to begin with our name. */
        if (!words.count || *words.items[0] != '-')
            continue;
        const char *output = job->output, *depfile = job->depfile;
        Request request = parse(job, words, annotation->location);
        if (job->output != output || job->depfile != depfile)
            refuse(annotation->location,
                   "an annotation cannot name a file; give that on the command line");
        if (!takes_requests || !asks_for_derivative(&request))
            continue;
        request.function = request.function ? request.function : annotation->next_function;
        add_request(job, request);
    }
    if (!job->requests.count)
        refuse((IrLocation){0},
               "nothing is asked for; give --fn NAME and --forward or --reverse, or "
               "put /* cotan: --reverse --dup x */ before a function");
}
