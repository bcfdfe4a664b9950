//! Make values that are known to be equal, and use one for another.

mod add_loop_to_create_int_constant_synonym;
mod add_opphi_synonym;
mod add_synonym;
mod compute_data_synonym_fact_closure;
mod equation_instruction;
mod replace_id_with_synonym;
mod replace_irrelevant_id;
mod replace_opphi_id_from_dead_predecessor;
