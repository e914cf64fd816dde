layout(location = 15) in highp uint row_of_draw;
highp uint draw_row() { return row_of_draw; }
