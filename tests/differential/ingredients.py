"""What a scenario is made of. Each function adds files, lines, words or variables to a Project,
with the switches that should turn a hit into a miss."""

from actions import OLD, ROOT, Folder, Link, Prepare, Remove, Touch, Write
from project import ESCAPED, FIRST, HERE, NAME, OTHER, VALUE, State, at

INGREDIENTS = {}


def ingredient(weight):
    def register(function):
        INGREDIENTS[function] = weight
        return function

    return register


# Ways to get at a path: lines that come first, and an expression.
PATH_GUISES = [
    *[("", "__FILE__")] * 8,
    ("", "__BASE_FILE__"),
    ("", "__FILE_NAME__"),
    ("", "__FI\\\nLE__"),
    ("", "__FI\\ \nLE__"),
    ("#define JOIN(a, b) a##b\n", "JOIN(__FI, LE__)"),
    ("#define JOIN4(a, b, c, d) a##b##c##d\n", "JOIN4(__F, I, L, E__)"),
    ("#define GLUE(a, b) a%:%:b\n", "GLUE(__FILE, __)"),
    ("#define UNDER(x) __##x##__\n", "UNDER(FILE)"),
    ("#define TAIL(...) __FI##__VA_ARGS__\n", "TAIL(LE__)"),
    ("#define PAIR(a, b) a##b\n#define CALL(f, x) f x\n", "CALL(PAIR, (__FI, LE__))"),
    ("%:define SPOT __FILE__\n", "SPOT"),
    ("/* */ # /* \n */ define PLACE() __FILE__\n", "PLACE()"),
    ("#if 0\nit's \"\n#endif\n", "__FILE__"),
    ('#define OPEN "/*"\n', "__FILE__"),
    ("#define QUOTE_MARK '\"'\n", "__FILE__"),
]


def file_macro(p):
    """A use of the current file's path. Most leave no string of it in the output."""
    before, macro = p.pick(*PATH_GUISES)
    if p.chance(0.1):
        before, macro = "", p.name("WHERE")
        p.add(
            *p.pick([f"-D{macro}=__FILE__"], ["-D", f"{macro}=__FILE__"], [f"-D{macro} __FILE__//"])
        )
    elif p.chance(0.04):
        before, macro = "", "__FI??/\nLE__"
        p.add(p.pick("-trigraphs", "-ansi"))
    name = p.name()
    return before + p.pick(
        f"const char *{name} = {macro};\n",
        f"int {name} = sizeof({macro});\n",
        f"int {name} = sizeof({macro});\n",
        f"int {name}(void) {{ return {macro}[sizeof({macro}) * 2 / 3]; }}\n",
        f"void {name}(char *to) {{ __builtin_memcpy(to, {macro}, sizeof({macro})); }}\n",
        f'const void *{name} = L"" {macro};\n',
        f"int {name}(void) {{ return __builtin_strlen(__builtin_FILE()); }}\n",
        f'int {name}(void) {{ return __builtin_strcmp({macro}, "{FIRST}/src/m.c") == 0; }}\n',
        f"typedef char {name}[sizeof({macro}) % 2 ? 1 : -1];\n",
    )


def warning(p):
    return p.pick(
        "#warning look\n",
        '#pragma message "look"\n',
        f"char {p.name()} = 1000;\n",
        f"int {p.name()}(void) {{ return 1 / 0; }}\n",
    )


def inlined_call(p):
    name = p.name()
    callee = f"static int {name}s(int *x) {{ return *x + 1; }}\n"
    return callee + f"int {name}(int *x) {{ return {name}s(x); }}\n"


def header_text(p):
    extra = p.random.choices([file_macro, warning, lambda _: ""], [3, 1, 12])[0]
    return p.declaration() + extra(p)


def new_header(p, folder):
    """Makes a header, includes it, and returns its name."""
    name = p.name("h") + ".h"
    p.file(f"{folder}/{name}", header_text(p))
    p.lines.append(f"#include <{name}>\n" if p.chance(0.5) else f'#include "{name}"\n')
    return name


def rivals(p, count=2):
    """Folders that each have another header of one name, which the source includes."""
    name, folders = p.name("h") + ".h", [p.folder() for _ in range(count)]
    for number, folder in enumerate(folders):
        p.file(f"{folder}/{name}", p.declaration(10 + number))
    p.lines.append(f"#include <{name}>\n")
    return folders


def link_to(p, target, path):
    """A link within the checkout, relative or absolute."""
    relative = "../" * path.count("/") + target
    return Link(p.pick(relative, relative, at(target), f"{FIRST}/{target}"), at(path))


# Headers


@ingredient(8)
def header(p):
    folder = p.folder()
    new_header(p, folder)
    p.add(*p.search(folder))


@ingredient(5)
def shadowed_header(p):
    early, late = p.folder(), p.folder()
    name = new_header(p, late)
    p.add(*p.search(early, "-I", "-iquote", "-I"), *p.search(late))
    shadow = at(f"{p.pick(early, early, 'src')}/{name}")
    if p.chance(0.5):
        p.setup.append(Folder(at(early)))
    appears = p.pick(
        *[Write(shadow, p.declaration(7))] * 4, Folder(shadow), Link("nowhere", shadow)
    )
    p.switch(State([Remove(p.pick(shadow, shadow, at(early)))]), State([appears]), weight=2)


@ingredient(2)
def search_order(p):
    one, two = (p.search(folder, "-I") for folder in rivals(p))
    p.either(one + two, two + one)


@ingredient(4)
def switched_folder_link(p):
    one, two = rivals(p)
    link = p.name("cuda")
    p.add(*p.search(link))
    if p.chance(0.6):
        p.add(*p.search(p.pick(one, two), "-isystem", "-I", "-idirafter"))
    if p.chance(0.4):
        p.add(*p.search(p.pick(one, two), "-I"))
    p.switch(State([link_to(p, one, link)]), State([link_to(p, two, link)]), weight=3)


@ingredient(3)
def folder_named_twice(p):
    """gcc drops a -I that is also a system folder, so it matters whether the two are one."""
    one, two = rivals(p)
    again = p.pick(f"{FIRST}/{one}", f"{ROOT}/{p.name('shared')}", p.name("cuda"))
    if again.startswith(ROOT):
        p.switch(State([Link(at(one), again)]), State([Link(at(two), again)]), weight=3)
    elif not again.startswith(FIRST):
        p.switch(State([link_to(p, one, again)]), State([link_to(p, two, again)]), weight=3)
        again = p.spell(again)
    spellings = p.random.sample([p.spell(one), again], 2)
    between = p.pick([], p.search(two, "-I"))
    p.add(f"-I{spellings[0]}", *between, p.pick("-isystem", "-isystem", "-idirafter"), spellings[1])


@ingredient(2)
def switched_header_link(p):
    name = p.name("h")
    for version in "ab":
        p.file(f"lib/{name}{version}.h", header_text(p))
    p.lines.append(f'#include "{name}.h"\n')
    path = f"src/{name}.h"
    hard = Link(at(f"lib/{name}b.h"), at(path), hard=True)
    other = p.pick(hard, link_to(p, f"lib/{name}b.h", path))
    p.switch(State([link_to(p, f"lib/{name}a.h", path)]), State([other]), weight=2)


@ingredient(3)
def parent_include(p):
    """Below a link, .. is the parent of the link's target."""
    one, two, link, name = p.folder(), p.folder(), p.name("via"), p.name("h")
    for folder in (one, two):
        p.file(f"{folder}/sub/{name}.h", f'#include "../{name}up.h"\n')
        p.file(f"{folder}/{name}up.h", header_text(p))
    p.lines.append(p.pick(f"#include <{name}.h>\n", f"#include <../{name}up.h>\n"))
    p.add(*p.search(link))
    p.switch(*(State([link_to(p, f"{folder}/sub", link)]) for folder in (one, two)))


@ingredient(2)
def header_above_the_checkout(p):
    name = p.name("h") + ".h"
    p.file(f"../{name}", header_text(p))
    p.lines.append(f'#include "../../{name}"\n')


@ingredient(2)
def absolute_include(p):
    path = f"lib/{p.name('h')}.h"
    p.file(path, header_text(p))
    where = p.pick(HERE, FIRST)
    if p.chance(0.4):
        p.lines.append(f'#include "{where}/{path}"\n')
    elif p.chance(0.5):
        p.add(f'-DCONFIG="{where}/{path}"')
        p.lines.append("#include CONFIG\n")
    else:
        # The preprocessor computes the path, so no file or word has it whole.
        p.add(f"-DTOP={ROOT}")
        p.lines.append("#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n")
        p.setup.append(Link(FIRST, f"{ROOT}/first"))
        p.lines.append(f"#include PATH(TOP/first/{path})\n")
    if p.chance(0.5):
        p.add(*p.search("lib"))


@ingredient(3)
def pragma_once_twins(p):
    """Two such headers are one to gcc if bytes and times are equal, and to clang if inodes are."""
    name = p.name("h") + ".h"
    text = p.pick(
        *["#pragma once\n"] * 3,
        "# pragma /* just */ once\n",
        "#pragma \\\non\\\nce\n",
        '_Pragma("once")\n',
        "#define ASK(x) _Pragma(#x)\nASK(once)\n",
        "ONLY\n",
        "",
    )
    text += "+ 1\n"
    p.lines.append('#define ONLY _Pragma("once")\n' if "ONLY" in text else "")
    directive = "import" if text == "+ 1\n" else "include"
    one, two = at(f"src/a/{name}"), at(f"src/b/{name}")
    p.setup.append(Write(one, text))
    p.lines.append(f'int {p.name()} = 0\n#{directive} "a/{name}"\n#{directive} "b/{name}"\n;\n')
    states = [
        State([Link(f"{FIRST}/src/a/{name}", two)]),
        State([Remove(two), Write(two, text)]),
        State([Remove(two), Write(two, text, OLD + 60)]),
        State([Link(one, two, hard=True)]),
        State([Link(f"../a/{name}", two)]),
    ]
    p.switch(*p.random.sample(states, 3), weight=3)


@ingredient(3)
def header_by_two_paths(p):
    """The two paths lead to one file, or to equal files of two checkouts."""
    folder, name = p.folder(), p.name("h") + ".h"
    guard = p.pick("#pragma once\n", "#pragma once\n", "")
    p.file(f"{folder}/sub/{name}", f"{guard}+ {VALUE}\n")
    p.add(*p.search(folder), p.pick("-I", "-isystem", "-iquote"), f"{OTHER}/{folder}/sub")
    p.lines.append(f'int {p.name()} = 0\n#include <sub/{name}>\n#include "{name}"\n;\n')


@ingredient(2)
def same_folder_or_not(p):
    """#include_next goes on to a folder that is the first one again, or another checkout's."""
    folder, last, name = p.folder(), p.folder(), p.name("h") + ".h"
    p.file(f"{folder}/{name}", f"+ 1\n#include_next <{name}>\n")
    p.file(f"{last}/{name}", f"+ 10{VALUE}\n")
    kind = p.pick("-I", "-isystem")
    p.add(*p.search(folder, kind), kind, f"{OTHER}/{folder}", *p.search(last, kind))
    p.lines.append(f"int {p.name()} = 0\n#include <{name}>\n;\n")


@ingredient(1)
def header_in_a_known_place(p):
    """A checkout's folder that is named like one of a toolchain."""
    p.expose_paths()
    folder = p.pick("include/c++/v1", "lib/gconv", "usr/include", "include/thrust", "ldscripts")
    name = p.name("h") + ".h"
    p.file(f"{folder}/{name}", p.declaration() + file_macro(p))
    p.lines.append(f"#include <{name}>\n")
    p.add(*p.search(folder))


@ingredient(2)
def include_next(p):
    folders, name = [p.folder() for _ in range(3)], p.name("h") + ".h"
    p.file(f"{folders[0]}/{name}", f"#include_next <{name}>\n")
    p.file(f"{folders[2]}/{name}", header_text(p))
    p.lines.append(f"#include <{name}>\n")
    for folder in folders:
        p.add(*p.search(folder, "-I"))
    middle = at(folders[1])
    between = [Remove(middle), Write(f"{middle}/{name}", p.declaration(8))]
    p.switch(State([Remove(middle)]), State(between), State([link_to(p, folders[0], folders[1])]))


@ingredient(3)
def has_include(p):
    folder, name = p.folder(), p.name("h") + ".h"
    p.add(*p.search(folder))
    asked = p.pick(f"<{name}>", f'"{name}"', f'"../{folder}/{name}"', f'"{FIRST}/{folder}/{name}"')
    p.lines.append(f"#if __has_include({asked})\n{p.declaration(1)}#endif\n")
    path = at(f"{folder}/{name}")
    states = [State([Remove(path)]), State([Write(path, "")])]
    p.switch(*p.random.sample(states, 2), weight=2)


@ingredient(2)
def forced_include(p):
    folder, name = p.folder(), p.name("h") + ".h"
    p.file(f"{folder}/{name}", f"#define FORCED {VALUE}\n" + header_text(p))
    p.lines.append(p.declaration("FORCED"))
    if p.chance(0.7):
        p.add(p.pick("-include", "-include", "-imacros"), p.spell(f"{folder}/{name}"))
    else:
        p.add("-include", name, *p.search(folder))


@ingredient(3)
def folder_in_another_option(p):
    top = p.folder()
    folder = f"{top}/usr/include"
    new_header(p, folder)
    path, prefix = p.spell(folder), p.spell(top)
    p.add(
        *p.pick(
            [f"-Wp,-I{path}"],
            [f"-Wp,-isystem,{path}"],
            ["-Xpreprocessor", f"-I{path}"],
            [f"--include-directory={path}"],
            [f"--sysroot={prefix}"],
            ["-isysroot", prefix],
            [f"--sysroot={prefix}", "-I=/usr/include"],
            ["-iprefix", f"{prefix}/", "-iwithprefix", "usr/include"],
            ["-iprefix", f"{prefix}/u", "-iwithprefixbefore", "sr/include"],
            [f"-B{prefix}/usr/", "-idirafter", path],
        )
    )


@ingredient(0.3)
def system_header(p):
    p.lines.append(f"#include <assert.h>\nvoid {p.name()}(int x) {{ assert(x); }}\n")


@ingredient(1)
def newer_dependency(p):
    """The pragma warns if the named file is newer than the source."""
    name = p.name("grammar")
    p.file(f"src/{name}", "rules\n")
    forms = ['#pragma GCC dependency "{}"\n', '_Pragma("GCC  dependency \\"{}\\"")\n']
    p.lines.append(p.pick(*forms).format(name))
    p.switch(*(State([Touch(at(f"src/{name}"), time)]) for time in (OLD - 60, OLD + 600)), weight=2)


@ingredient(0.4)
def precompiled_header(p):
    name = p.name("h") + ".h"
    p.file(f"src/{name}", p.declaration())
    p.lines.insert(0, f'#include "{name}"\n')
    made = at(f"src/{name}.gch")
    real = Prepare(HERE, (p.compiler, at(f"src/{name}"), "-o", made))
    other = p.pick(real, real, Write(made, "not one\n"), Folder(made))
    p.switch(State([Remove(made)]), State([Remove(made), other]), weight=2)
    p.add("-Winvalid-pch")


# The source


@ingredient(5)
def path_in_source(p):
    p.expose_paths()
    p.lines.append(file_macro(p))


@ingredient(2)
def warning_in_source(p):
    p.lines.append(warning(p))
    formats = ["-fdiagnostics-color=always", "-fmessage-length=30", "-Wall", "-w", "-Werror"]
    if p.compiler != "clang":
        formats += ["-fdiagnostics-format=json", "-fdiagnostics-parseable-fixits"]
    else:
        formats += ["-fdiagnostics-absolute-paths"]
    p.either([p.pick(*formats)], [], weight=0.5)


@ingredient(1)
def line_directive(p):
    p.lines.append(f'#line 7 "{p.pick(HERE, FIRST, "..")}/src/m.y"\n')
    p.file("src/m.y", f"line {VALUE}\n" * 9)
    p.lines.append(p.pick(file_macro, warning)(p))


@ingredient(0.5)
def name_from_a_path(p):
    """C++ and OpenMP name some things after their file."""
    p.expose_paths()
    p.suffix, name = ".cpp", p.name()
    if p.chance(0.3):
        p.add("-fopenmp")
        p.lines.append(f"void {name}(int *x) {{\n#pragma omp target\n*x = 1; }}\n")
        return
    size = "template <class T> int size(T) { return sizeof __PRETTY_FUNCTION__; }"
    p.lines.append(f"namespace {{ {size} }}\nint {name} = size([] {{}});\n")


@ingredient(1)
def source_time(p):
    macro = p.pick("__TIMESTAMP__", "__TIMESTAMP__", "__DATE__")
    before = p.pick("", "", 'char *e = "ERROR"; /* ', 'char *e = "ERROR(";', 'char *e = R"(/*)";')
    p.lines.append(f"{before}const char *{p.name()} = {macro}; /* */\n")
    p.variable("SOURCE_DATE_EPOCH", "86400", "864000")
    p.variable("TZ", None, "EST5")


@ingredient(2)
def assembler_input(p):
    p.mode = "-c"
    folder, name = p.folder(), p.name("blob")
    directive = p.pick(".incbin", ".incbin", ".include", ".IncBin", '.inc" "bin', "\\056incbin")
    p.file(f"{folder}/{name}", f".byte {VALUE}\n")
    named = p.pick(name, p.spell(f"{folder}/{name}"), f"{FIRST}/{folder}/{name}")
    if p.chance(0.3):
        named = named.replace("/", p.pick('/" "', "\\057"))
    p.lines.append(f'__asm__(".data\\n{directive} \\"{named}\\"\\n.text");\n')
    # With -pipe, the assembler's messages name no temporary file.
    p.add("-pipe", p.pick("-Wa,-I", "-Wa,-I,", "-I") + p.spell(folder))


@ingredient(2)
def path_in_a_macro(p):
    """Text that looks like a path, and is data to the compiler."""
    path = p.pick(HERE, at("src"), FIRST)
    p.lines.append(p.pick("const char *{} = WHERE;\n", "int {} = sizeof WHERE;\n").format(p.name()))
    definition = f'WHERE="{path}"'
    p.add(
        *p.pick(
            [f"-D{definition}"],
            ["-D", definition],
            [f"-Wp,-D{definition}"],
            ["-Xpreprocessor", f"-D{definition}"],
            [f"--define-macro={definition}"],
            ["--define-macro", definition],
        )
    )


# Options


@ingredient(4)
def code_options(p):
    options = ["-O1", "-O2", "-Os", "-O3", "-fPIC", "-DNDEBUG", "-pipe", "-ffunction-sections"]
    p.either(*([option] for option in p.random.sample(options, 2)), weight=0.5)


@ingredient(3)
def debug_information(p):
    p.link_share = 0.7
    p.add(*p.pick(["-g"], ["-g"], ["-g1"], ["-g3"], ["-gdwarf-4"], ["-g", "-gz"], ["-g", "-g0"]))


@ingredient(5)
def prefix_map(p):
    p.expose_paths()
    p.link_share = 0.5
    option = p.pick("file", "file", "file", "debug", "macro")
    old = p.pick(HERE, HERE, HERE, f"{HERE}/", at("src"), at("s"), FIRST, ROOT, "/opt/other")
    new = p.pick(".", ".", "", "/src", HERE, "a=b")
    p.add(f"-f{option}-prefix-map={old}={new}")
    if p.chance(0.2):
        p.add(f"-ffile-prefix-map={p.pick(ROOT, at('src'), FIRST)}=/second")
    if p.chance(0.4):
        p.add("-g")
    if p.chance(0.6):
        p.lines.append(file_macro(p))


@ingredient(6)
def mapped_debug_information(p):
    """What a distribution's build does, with small slips."""
    if p.mode in ("-E", "-fsyntax-only") and p.chance(0.8):
        p.mode = p.pick("-S", "-c")
    if p.suffix != ".c" and p.chance(0.5):
        p.suffix = ".cpp"
    p.link_share = 0.4
    p.add(p.pick("-g", "-g", "-g", "-g1", "-g3", "-ggdb", "-gdwarf-4", "-gdwarf-5"))
    option = p.pick("file", "file", "debug")
    new = p.pick(".", ".", ".", "", "/src", "/usr", ROOT, f"{ROOT}/a", FIRST)
    p.add(f"-f{option}-prefix-map={p.pick(*[HERE] * 6, p.cwd, p.cwd, OTHER)}={new}")
    if p.chance(0.25):
        old = p.pick(at("src"), at("out"), at("in"), FIRST, OTHER, ROOT, "/usr/include", "..")
        p.add(f"-f{p.pick('file', 'debug', 'macro')}-prefix-map={old}=/second")
    p.lines.append(inlined_call(p))


@ingredient(6)
def another_output_name(p):
    if p.mode == "-fsyntax-only":
        p.mode = "-c"
    names = ["m", "m", "other", "4711-tmp", "v1", "libpart", "lib.so.1", "-x", "a b", "é", "a$b"]
    p.output_names = p.random.sample(names, 3)
    if p.chance(0.25):
        link_options(p)


@ingredient(0.5)
def header_that_clang_precompiles(p):
    """clang refuses such a header once the time of one of its files has changed."""
    p.compiler = p.program = "clang"
    p.suffix, name = ".c", p.name("h") + ".h"
    p.file(f"src/{name}", p.declaration())
    made = at(f"out/{name}.pch")
    make = Prepare(HERE, ("clang", at(f"src/{name}"), "-o", made))
    p.switch(State([make]), State([Touch(at(f"src/{name}"), OLD + 90)]), weight=2)
    p.add("-include-pch", made)


@ingredient(7)
def depfile(p):
    if p.chance(0.15):
        p.mode = p.pick("-M", "-MM")
    elif p.chance(0.15):
        p.add(f"-Wp,{p.pick('-MD', '-MMD')},{p.output('wp.d')}")
        return
    else:
        p.add(p.pick("-MD", "-MMD"))
    if p.chance(0.6):
        p.add("-MF", p.output("deps.d"))
    if p.chance(0.4):
        p.add(p.pick("-MT", "-MQ"), p.pick(p.spell("out/m.o"), at("out/m.o"), "$(out)/m.o"))
    if p.chance(0.3):
        p.add("-MP")
    if p.mode in ("-M", "-MM") and p.chance(0.3):
        p.add("-MG")
        p.lines.append(f'#include "{p.pick(HERE, FIRST, "..")}/out/generated.h"\n')


@ingredient(4)
def side_output(p):
    p.expose_paths()
    p.mode = p.pick("-c", "-S")
    seed = "-frandom-seed=1"
    both = [
        lambda: ["-save-temps"],
        lambda: ["-save-temps=obj"],
        lambda: ["-fstack-usage"],
        lambda: ["-g", "-gsplit-dwarf"],
        lambda: ["--coverage", seed],
        lambda: ["-ftest-coverage", seed],
        lambda: ["-O1", "-fsave-optimization-record", seed],
    ]
    gnu = [
        lambda: ["-fdump-tree-original"],
        lambda: [f"-fdump-tree-gimple-lineno={p.output('gimple.txt')}"],
        lambda: ["-O2", f"-fopt-info-all={p.output('info.txt')}"],
        lambda: ["-fcallgraph-info"],
        lambda: ["-aux-info", p.output("prototypes.txt")],
        lambda: ["-fstack-usage", "-dumpdir", p.spell("out") + "/side-"],
        lambda: ["-fstack-usage", "-dumpbase", p.spell("out/base")],
        lambda: ["-pipe", f"-Wa,-al={p.output('listing.txt')}"],
        lambda: ["-pipe", f"-Wa,--MD,{p.output('as.d')}"],
    ]
    llvm = [
        lambda: ["-MJ", p.output("command.json")],
        lambda: ["--serialize-diagnostics", p.output("messages.dia")],
    ]
    p.add(*p.pick(*both, *(llvm if p.compiler == "clang" else gnu))())
    p.lines.append(inlined_call(p))


@ingredient(4)
def option_that_records_paths(p):
    p.expose_paths()
    p.link_share = 0.7
    seed = "-frandom-seed=1"
    both = [
        ["-frecord-gcc-switches"],
        ["-fverbose-asm"],
        ["-fsanitize=undefined"],
        ["-fsanitize=address"],
        ["-flto", seed],
        [f"-frandom-seed={at('out/m.o')}", "-flto"],
        [f"-fprofile-generate={p.spell('out')}", seed],
        ["-fprofile-arcs", seed],
        ["-H"],
        ["-Wmissing-include-dirs", f"-I{p.spell('absent')}"],
    ]
    gnu = [["-fbranch-probabilities"], ["-pipe", "-Wa,--gdwarf-5"]]
    gnu += [[f"-fprofile-use={p.spell('out')}"], ["-fno-canonical-system-headers"]]
    llvm = [["-funique-internal-linkage-names"], ["-fprofile-instr-generate", "-fcoverage-mapping"]]
    llvm += [["-fembed-bitcode"], ["-frecord-command-line"]]
    p.add(*p.pick(*both, *(llvm if p.compiler == "clang" else gnu)))
    p.lines.append(inlined_call(p))


@ingredient(2)
def option_that_matches_paths(p):
    """Code that depends on whether a pattern occurs in the source's path."""
    p.expose_paths()
    pattern = p.pick(NAME, NAME, FIRST, HERE)
    p.lines.append(inlined_call(p))
    if p.compiler == "clang":
        p.file("out/ignored.txt", f"src:*{pattern}*\n")
        p.add("-fsanitize=null", "-fsanitize-trap=null")
        p.add(f"-fsanitize-ignorelist={p.spell('out/ignored.txt')}")
    elif p.chance(0.7):
        p.add("-finstrument-functions", f"-finstrument-functions-exclude-file-list={pattern}")
    else:
        p.add("-fprofile-arcs", "-frandom-seed=1", f"-fprofile-exclude-files={pattern}")


@ingredient(1)
def search_path_that_is_no_folder(p):
    path = p.folder()
    p.add(*p.search(path), *p.pick([], ["-Wmissing-include-dirs"]))
    kinds = [[], [Folder(at(path))], [Write(at(path), "")], [Link("nowhere", at(path))]]
    p.switch(*(State([Remove(at(path)), *steps]) for steps in p.random.sample(kinds, 3)), weight=2)


@ingredient(1)
def preprocessor_output(p):
    p.mode = "-E"
    p.link_share = 0.7
    p.add(p.pick("-P", "-P", "-dD", "-dM", "-dI", "-C", "-fworking-directory"))


@ingredient(3)
def response_file(p):
    folder, name = p.folder(), p.name("flags")
    new_header(p, folder)
    option = p.pick("-I", "-isystem ")
    text = p.pick(f"{option}{ESCAPED}/", f'{option}"{HERE}"/', f"{option}'{HERE}'/")
    text += f'"{folder}"' + p.pick("\n", " ", "\r\n") + f"-DFROM_FILE={VALUE}\n"
    p.lines.append(p.declaration("FROM_FILE"))
    if p.chance(0.3):
        p.file(f"out/{name}.inner", text)
        text = f"@{ESCAPED}/out/{name}.inner\n"
    p.file(f"out/{name}", text)
    p.add("@" + p.spell(f"out/{name}"))


@ingredient(1)
def specs_file(p):
    if p.compiler == "clang":
        p.file("out/site.cfg", f"-DSITE={VALUE}\n")
        p.add("--config", at("out/site.cfg"))
    else:
        p.file("out/site.specs", f"*cpp:\n+ -DSITE=%:getenv(SITE_LEVEL {VALUE})\n\n")
        p.add(f"-specs={p.spell('out/site.specs')}")
        p.variable("SITE_LEVEL", "1", "2", weight=2)
    p.lines.append(
        f"#define QUOTE(x) #x\n#define SHOW(x) QUOTE(x)\nchar {p.name()}[] = SHOW(SITE);\n"
    )


# Links


def link_mode(p):
    p.expose_paths()
    p.mode = "-shared"
    p.add("-nostdlib", "-fPIC")


@ingredient(1)
def link_options(p):
    link_mode(p)
    p.file("out/exports", f"V{VALUE} {{ global: *; }};\n")
    p.add(
        *p.pick(
            [f"-Wl,-rpath,{HERE}/out"],
            ["-Xlinker", "-rpath", "-Xlinker", at("out")],
            [f"-Wl,-soname,{at('out/libm.so')}"],
            [f"-Wl,--version-script={p.spell('out/exports')}"],
            ["-Wl,--build-id", "-g", "-s"],
            ["-Wl,--build-id", "-Wl,-s", f"-Wl,-rpath={HERE}"],
            ["-fuse-ld=gold"],
            ["-fuse-ld=lld"],
            ["-fuse-ld=lld", f"-Wl,--version-script={p.spell('out/exports')}"],
        )
    )
    p.variable("LD_RUN_PATH", None, at("lib"), weight=0.5)


@ingredient(1)
def linked_file(p):
    """The linker derives symbols, needed libraries and a layout from the paths of its inputs."""
    link_mode(p)
    p.file("lib/part.s", ".data\nlocal: .long 1\n")
    p.setup.append(Prepare(at("lib"), ("as", "--noexecstack", "part.s", "-o", "part.o")))
    use = p.pick("data", "shared", "script", "object")
    if use == "data":
        p.file("lib/blob", f"{VALUE}\n")
        words = ["-b", "binary", p.spell("lib/blob"), "-b", "default", "-znoexecstack"]
        p.inputs += p.pick([f"-Wl,{','.join(words)}"], [f"-Wl,{word}" for word in words])
    elif use == "shared":
        p.setup.append(Prepare(at("lib"), ("ld", "-shared", "part.o", "-o", "libpart.so")))
        p.inputs += ["-Wl,--no-as-needed", p.spell("lib/libpart.so")]
    elif use == "script":
        p.file("lib/layout", f'SECTIONS {{ .own : {{ "*{NAME}*"(.data) }} }} INSERT AFTER .data;\n')
        p.inputs += ["-T", p.spell("lib/layout"), p.spell("lib/part.o")]
    else:
        p.inputs.append(p.spell("lib/part.o"))
    if use != "data" and p.chance(0.5):
        p.links_only = True
        option = p.pick("-Map=", "-Map,", "--dependency-file=")
        p.add(*p.pick([f"-Wl,{option}{p.output('link.txt')}"], ["-Wl,--trace"], []))


@ingredient(1)
def library(p):
    link_mode(p)
    name, early, late = p.name("x"), p.folder(), p.folder()
    p.lines.append(f"extern int {name}; int *{name}p = &{name};\n")
    p.setup.append(Folder(at(early)))
    objects = [f"{late}/{name}{number}.o" for number in (1, 2)]
    for number, path in enumerate(objects):
        p.file(f"{path}.s", f".data\n.globl {name}\n{name}: .long {number}\n")
        p.setup.append(Prepare(HERE, ("as", "--noexecstack", f"{path}.s", "-o", path)))

    def make(folder, member):
        path = at(f"{folder}/lib{name}.a")
        member = p.pick(at(member), f"{FIRST}/{member}")
        made = p.pick(
            Prepare(HERE, ("ar", "rcD", path, member)),
            Prepare(HERE, ("ar", "rcDT", path, member)),
            Write(path, f'INPUT("{member}")\n'),
        )
        return State([Remove(path), made])

    p.switch(make(late, objects[0]), make(late, objects[1]))
    p.switch(State([Remove(at(f"{early}/lib{name}.a"))]), make(early, objects[1]))
    overwritten = Prepare(HERE, ("cp", "-p", objects[1], objects[0]))
    p.switch(State(), State([overwritten]), weight=0.5)
    if p.chance(0.7):
        p.inputs += [*p.search(early, "-L"), *p.search(late, "-L")]
    else:
        p.variable("LIBRARY_PATH", f"{p.spell(early)}:{p.spell(late)}")
    p.inputs.append(f"-l{name}")


# Variables and wrappers


@ingredient(3)
def search_variable(p):
    one, two = (p.spell(folder) for folder in rivals(p))
    names = ["CPATH"] if p.chance(0.6) else ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"]
    values = p.random.sample([one, two, f"{one}:{two}", f":{two}", f"{two}:{one}:"], 2)
    states = (State(variables=[f"{name}={value}" for name in names]) for value in values)
    p.switch(*states, weight=2)


@ingredient(4)
def ambient_variable(p):
    name, *values = p.pick(
        ("RANK", "0", "1", "2"),
        ("SLURM_JOB_ID", "71", "72"),
        ("LC_ALL", None, "C", "POSIX"),
        ("LANG", "C.UTF-8", "C"),
        ("LC_CTYPE", None, "C"),
        ("PWD", None, "/", f"{p.cwd}/.", ""),
        ("HOME", HERE, FIRST, at("src")),
        ("TMPDIR", at("out"), HERE, at("absent")),
        ("GCC_COLORS", None, "warning=01;32"),
        ("COLUMNS", None, "20"),
        ("GCC_EXTRA_DIAGNOSTIC_OUTPUT", None, "fixits-v1"),
        ("GCC_COMPARE_DEBUG", None, "0"),
        ("CCC_OVERRIDE_OPTIONS", None, "+-O1"),
        ("DEPENDENCIES_OUTPUT", None, at("out/variable.d")),
        ("SUNPRO_DEPENDENCIES", None, at("out/variable.d")),
        ("COMPILER_PATH", None, at("out")),
    )
    p.variable(name, *values, weight=2)
    if p.chance(0.3):
        p.lines.append(warning(p))


def wrap(p, body, compiler_arguments='"$@"'):
    """Puts a script, named like a compiler, in the compiler's place."""
    name = p.pick("cc", "site-gcc", "c++", "x86_64-conda-linux-gnu-gcc", "mpicc", "build.sh")
    text = f"#!/bin/sh\n{body}\n/usr/bin/{p.compiler} {compiler_arguments}"
    p.file(f"bin/{name}", text + "\n", mode=0o755)
    p.program = p.spell(f"bin/{name}")
    return f"bin/{name}"


@ingredient(3)
def wrapper_with_a_variable(p):
    p.lines.append(p.declaration("LEVEL"))
    variable = p.pick("SITE_LEVEL", "SITE_LEVEL", "RANK", "PE_ENV")
    p.variable(variable, "1", "2", None, weight=3)
    p.file("bin/settings", f"level=${{{variable}:-{VALUE}}}\n")
    # As the manual says, a rank's variable counts only if the wrapper spells out its name.
    named = ": RANK; " if variable == "RANK" else ""
    body = p.pick(
        f"level=${{{variable}:-{VALUE}}}",
        '. "${0%/*}/settings"',
        f'{named}a={variable[:2]}; eval "level=\\${{${{a}}{variable[2:]}:-0}}"',
        f"{named}level=$(env | grep -c '^{variable[:3]}.*=2')",
        "level=${#PWD}",
        "level=${#0}",
        "level=$(pwd -P | wc -c)",
        'level=$(echo "$@" | cksum | cut -c1-4)',
    )
    wrap(p, body, '-DLEVEL=$level "$@"')


@ingredient(0.3)
def binary_wrapper(p):
    p.lines.append(p.declaration("LEVEL"))
    p.variable("SITE_FLAG", "-DLEVEL=1", "-DLEVEL=2", weight=4)
    text = (
        "char *getenv(const char *); int execv(const char *, char **);\n"
        "int main(int count, char **words) {\n"
        f'char *all[99] = {{"/usr/bin/{p.compiler}", getenv("SITE_FLAG")}};\n'
        "for (int i = 1; i < count; i++) all[i + 1] = words[i];\n"
        "return execv(all[0], all); }\n"
    )
    p.once += [Write(f"{ROOT}/site/cc.c", text), Prepare(f"{ROOT}/site", ("gcc", "cc.c", "-occ"))]
    p.program = f"{ROOT}/site/cc"


@ingredient(3)
def wrapper_with_an_effect(p):
    effect = p.pick(
        'touch "$f"',
        ': >> "$f"',
        ': > "$f"',
        'echo ran >> "$f"',
        'echo ran > "$f"',
        'echo ran 1<> "$f"',
        'rm -f "$f"',
        'mkdir -p "$f"',
        '[ -e "$f" ] || echo first > "$f"',
        '[ -s "$f" ] && echo filled',
        '[ -x "$f" ] && echo runs',
        '[ -L "$f" ] && echo link',
        'cat "$f" 2>&-',
        'readlink "$f"',
        'truncate -s 4 "$f"',
        'rmdir "$f" 2>&-',
        'mv "$f" "$f.old" 2>&-',
        'echo new > "$f"; rm "$f"',
        'echo new > "$f"; chmod 755 "$f"',
        'echo ran > "$f" & wait',
        'echo new > "$f.tmp"; mv "$f.tmp" "$f"',
        'cp "$0" "$f"',
        'ln -sf settings "$f"',
        'ln -f "$0" "$f"',
        'chmod 600 "$f" 2>&-',
        'set -C; echo once > "$f"; set +C',
        'for name in "$f"*; do echo "${name##*/}"; done',
    )
    wrap(p, f'f="${{0%/*}}/note"\n{effect}')
    note = at("bin/note")
    states = [
        [],
        [Write(note, "the user's own text\n")],
        [Write(note, "")],
        [Folder(note)],
        [Write(note, "the user's own text\n", OLD + 60, 0o755)],
        [Write(f"{note}2", "linked\n"), Link("note2", note)],
    ]
    chosen = [states[0], *p.random.sample(states[1:], 2)]
    p.random.shuffle(chosen)
    p.switch(*(State([Remove(note), *steps]) for steps in chosen), weight=4)


@ingredient(1)
def compiler_found_in_path(p):
    """A wrapper appears before the compiler in PATH, or before the assembler that gcc runs."""
    name = p.pick(p.compiler, "as")
    path = at(f"tools/{name}")
    extra = "-O1" if name == p.compiler else "--defsym wrapped=1"
    if name == "as":
        p.mode = "-c"
    script = Write(path, f'#!/bin/sh\nexec /usr/bin/{name} {extra} "$@"\n', OLD, 0o755)
    p.switch(State([Remove(path)]), State([script]), weight=2)
    if name == "as" and p.chance(0.5):
        p.add(f"-B{p.spell('tools')}/")
    else:
        p.variable("PATH", f"{at('tools')}:/usr/bin:/bin")


WITHOUT_LINE_TABLES = [
    *[header, shadowed_header, search_order, switched_folder_link, folder_named_twice],
    *[parent_include, absolute_include, has_include, forced_include, search_variable],
    *[path_in_source, path_in_source, path_in_a_macro, code_options],
    *[link_options, library, another_output_name, wrapper_with_a_variable],
]
