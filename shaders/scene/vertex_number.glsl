layout(location = 14) in highp uint number_of_vertex;
highp uint vertex_number() { return number_of_vertex; }
