// Places a vertex by the record that the including file gives: three rows of a transform, and a colour.
uniform mat4 to_clip;
uniform vec3 material;

// The fourth part is 1 where the object's colour shows, and 0 where its material's does.
layout(location = 0) in vec4 position;
out vec3 v_position;
flat out vec3 v_color;

void main() {
    mat4 record = RECORD;
    v_position = (vec4(position.xyz, 1.0) * record).xyz;
    v_color = mix(material, record[3].rgb, position.w);
    gl_Position = to_clip * vec4(v_position, 1.0);
}
