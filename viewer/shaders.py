"""The GLSL for fills, lines, discs, agents and pictures. Each works in pixels, and smooths its own edges."""

from ..components import NavState
from . import palette
from .sketch import Pattern

_COMMON = """#version 330 core
uniform vec4 basis;    // a ground vector's pixels: the matrix by rows
uniform vec4 screen;   // the origin's pixel, then the size of the viewport
uniform vec4 scale;    // pixels to a unit: across, up the ground and up in the air; then the grid's step
uniform float opacity;

// How much of a pixel a shape covers, given the pixel's distance outside it.
float cover(float away) { return clamp(0.5 - away, 0.0, 1.0); }

// The distance in pixels outside a circle that lies on the ground.
float outside(vec2 pixel, float radius) {
    vec2 squash = vec2(1.0, scale.x / scale.y);
    float reach = max(length(pixel * squash), 1e-4);
    return (reach - radius) * reach / max(length(pixel * squash * squash), 1e-4);
}
"""

_VERTEX = """
vec2 on_screen(vec2 vector) { return vec2(dot(basis.xy, vector), dot(basis.zw, vector)); }
vec2 pixel_of(vec3 place) { return on_screen(place.xy) + screen.xy + vec2(0.0, place.z * scale.z); }

// Of two things in one pixel, the nearer is the one whose foot is lower on the screen.
vec4 clip(vec2 pixel, vec3 place) {
    float foot = on_screen(place.xy).y + screen.y;
    return vec4(pixel / screen.zw * 2.0 - 1.0, foot / 131072.0, 1.0);
}

// The corners of an instance's quad, from (-1, -1) to (1, 1).
vec2 corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0; }
"""

_FILL = (
    """
in vec3 place; in vec4 colour; in float pattern;
out vec4 tint; out vec2 ground; flat out int style;
void main() {
    gl_Position = clip(pixel_of(place), place);
    tint = vec4(colour.rgb, colour.a * opacity);
    style = int(pattern);
    ground = style == GRID ? place.xy / scale.w : pixel_of(place) - screen.xy;
}""",
    """
in vec4 tint; in vec2 ground; flat in int style; out vec4 result;
void main() {
    result = tint;
    vec2 away = abs(fract(ground + 0.5) - 0.5) / fwidth(ground);
    if (style == GRID) result.rgb += 0.022 * cover(min(away.x, away.y) - 0.5);
    if (style == HATCHED) {
        float stripe = abs(fract((ground.x + ground.y) / 10.0) - 0.5) * 7.0;
        result.rgb *= 0.68 + 0.32 * cover(stripe - 1.5);
    }
}""",
)

_LINE = (
    """
in vec3 start; in vec3 end; in vec4 colour; in float width; in float dash;
out vec2 local; flat out vec4 tint; flat out vec2 style;
void main() {
    vec2 a = pixel_of(start), b = pixel_of(end), at = corner();
    float span = max(distance(a, b), 1e-6);
    vec2 along = (b - a) / span;
    local = vec2(at.x < 0.0 ? span : 0.0, at.y * (width / 2.0 + 1.0));
    gl_Position = clip((at.x < 0.0 ? a : b) + vec2(-along.y, along.x) * local.y, start);
    tint = vec4(colour.rgb, colour.a * opacity);
    style = vec2(width, dash);
}""",
    """
in vec2 local; flat in vec4 tint; flat in vec2 style; out vec4 result;
void main() {
    float ink = cover(abs(local.y) - style.x / 2.0);
    if (style.y > 0.0) ink *= cover(abs(mod(local.x, 1.7 * style.y) - style.y / 2.0) - style.y / 2.0);
    result = vec4(tint.rgb, tint.a * ink);
}""",
)

_DISC = (
    """
in vec3 place; in vec4 colour; in float radius; in float least; in float ring;
out vec2 local; flat out vec4 tint; flat out vec2 style;
void main() {
    style = vec2(max(radius * scale.x, least), ring);
    local = corner() * (style.x + ring + 1.0);
    gl_Position = clip(pixel_of(place) + local, place);
    tint = vec4(colour.rgb, colour.a * opacity);
}""",
    """
in vec2 local; flat in vec4 tint; flat in vec2 style; out vec4 result;
void main() {
    float away = outside(local, style.x);
    result = vec4(tint.rgb, tint.a * cover(style.y > 0.0 ? abs(away) - style.y / 2.0 : away));
}""",
)

_AGENT = (
    """
in vec2 place; in vec2 velocity; in float radius; in vec4 colour; in float state;
out vec2 local; flat out vec3 tint; flat out vec4 badge; flat out vec2 heading; flat out float size;
void main() {
    int now = int(state);
    size = radius > 0.0 ? max(radius * scale.x, 1.25) : 3.5;
    vec2 way = on_screen(velocity) / scale.xy;
    heading = way == vec2(0.0) ? way : normalize(way);
    tint = colour.rgb * (now == IDLE && way == vec2(0.0) ? 0.8 : 1.0);
    badge = vec4(STATE_COLOURS[now], now == IDLE || now == MOVING ? 0.0 : now == ARRIVED ? 1.0 : 2.0);
    local = corner() * (size * (scale.z > 0.0 ? 1.6 : 1.0) + 3.5);
    if (scale.z > 0.0 && local.y > 0.0) local.y = 3.5 * size + 2.0;
    gl_Position = clip(pixel_of(vec3(place, 0.0)) + local, vec3(place, 0.0));
}""",
    """
in vec2 local; flat in vec3 tint; flat in vec4 badge; flat in vec2 heading; flat in float size;
out vec4 result;
const vec3 INK = vec3(0.05, 0.075, 0.12);

void lay(vec3 colour, float alpha) { result = vec4(colour, 1.0) * alpha + result * (1.0 - alpha); }

// An arrowhead on the ground that points along the heading. `tip`, `back` and `spread` are in radii.
float arrow(float tip, float back, float spread) {
    if (heading == vec2(0.0)) return 0.0;
    vec2 level = local * vec2(1.0, scale.x / scale.y) / size;
    vec2 at = vec2(dot(level, heading), abs(dot(level, vec2(-heading.y, heading.x))));
    float side = dot(at - vec2(tip, 0.0), normalize(vec2(spread, tip - back)));
    return cover(max(side, back + 0.45 * (spread - at.y) - at.x) * size);
}

void counter() {
    float away = outside(local, size), detail = smoothstep(2.0, 4.0, size);
    lay(INK, 0.55 * detail * cover(away - 1.0));
    lay(tint, cover(away));
    lay(INK, 0.8 * detail * arrow(0.72, -0.5, 0.52));
    if (badge.a == 1.0) lay(vec3(1.0), 0.9 * detail * cover(outside(local, 0.36 * size)));
}

void pawn() {
    lay(INK, 0.5 * cover(outside(local, size)));
    lay(tint, 0.9 * arrow(1.6, 0.6, 0.6));
    vec2 at = local / size;
    float up = clamp(at.y / 1.8, 0.0, 1.0), girth = mix(0.78, 0.4, up);
    float body = (length(vec2(at.x, (at.y - 1.8 * up) * 1.7)) - girth) * size;
    vec2 face = (at - vec2(0.0, 2.5)) / 0.62;
    float head = (length(face) - 1.0) * 0.62 * size;
    lay(INK, 0.6 * smoothstep(2.0, 4.0, size) * cover(min(body, head) - 0.9));
    lay(tint * (0.86 - 0.2 * clamp(at.x / girth, -1.0, 1.0)), cover(body));
    vec3 skin = mix(tint, vec3(1.0), badge.a == 1.0 ? 0.9 : 0.3);
    lay(skin * (0.94 + 0.12 * dot(face, vec2(-0.8, 0.6))), cover(head));
}

void main() {
    result = vec4(0.0);
    if (badge.a == 2.0) lay(badge.rgb, cover(abs(outside(local, size) - 1.9) - 0.9));
    if (scale.z > 0.0) pawn(); else counter();
    if (result.a == 0.0) discard;
    result = vec4(result.rgb / result.a, result.a * opacity);
}""",
)


_QUAD = (
    """
in vec2 foot; in vec2 start; in vec2 across; in vec2 down; in vec4 source; in vec4 colour;
out vec2 texel; flat out vec4 inside; flat out vec4 tint;
void main() {
    // A hair larger than it is, so that rounding opens no cracks between tiles.
    vec2 spans = max(vec2(length(on_screen(across)), length(on_screen(down))), 1.0);
    vec2 at = 0.5 + corner() * (0.5 + 0.01 / spans);
    gl_Position = clip(pixel_of(vec3(start + across * at.x + down * at.y, 0.0)), vec3(foot, 0.0));
    texel = source.xy + source.zw * at;
    inside = vec4(source.xy + 0.5, source.xy + source.zw - 0.5);
    tint = vec4(colour.rgb, colour.a * opacity);
}""",
    """
uniform sampler2D image;
in vec2 texel; flat in vec4 inside; flat in vec4 tint; out vec4 result;
void main() {
    // Texels blend only in the one pixel where they meet, so pixel art is sharp and even at any zoom.
    vec2 seam = floor(texel + 0.5);
    vec2 at = seam + clamp((texel - seam) / clamp(fwidth(texel), 1e-4, 1.0), -0.5, 0.5);
    vec4 found = textureLod(image, clamp(at, inside.xy, inside.zw) / vec2(textureSize(image, 0)), 0.0);
    result = vec4(found.rgb / max(found.a, 1e-4), found.a) * tint;
}""",
)


def _constants() -> str:
    numbers = "".join(f"const int {each.name} = {each.value};\n" for each in (*Pattern, *NavState))
    colours = ", ".join(f"vec3{palette.STATES[state][:3]} / 255.0" for state in NavState)
    return f"{numbers}const vec3 STATE_COLOURS[{len(NavState)}] = vec3[]({colours});\n"


def sources(name: str) -> tuple[str, str]:
    """The vertex and fragment source of "fill", "line", "disc", "agent" or "quad"."""
    vertex, fragment = {"fill": _FILL, "line": _LINE, "disc": _DISC, "agent": _AGENT, "quad": _QUAD}[name]
    head = _COMMON + _constants()
    return head + _VERTEX + vertex, head + fragment
